import { type Commands, FULL } from "../define.js";

export function defineUsageCommands({ addOperation }: Commands): void {
  addOperation("unused", "unused", async () => (await import("../commands/usage.js")).unused).option(...FULL);
}
