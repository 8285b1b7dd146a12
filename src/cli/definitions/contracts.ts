import { type Commands, FULL } from "../define.js";

export function defineContractCommands({ addOperation }: Commands): void {
  addOperation(
    "contracts [asset]",
    "contracts",
    async () => (await import("../commands/contracts.js")).contracts,
  ).option(...FULL);
}
