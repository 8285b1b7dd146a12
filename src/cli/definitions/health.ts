import { type Commands, FULL } from "../define.js";

const commands = (): Promise<typeof import("../commands/health.js")> => import("../commands/health.js");

export function defineHealthCommands({ addOperation }: Commands): void {
  addOperation("health", "health", async () => (await commands()).health).option(...FULL);
  addOperation("review <from> <to> <decision>", "review", async () => (await commands()).review);
  addOperation("reviews", "reviews", async () => (await commands()).reviews);
  addOperation("glossary [term]", "glossary", async () => (await commands()).glossary).option(...FULL);
}
