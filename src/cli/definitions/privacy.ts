import { type Commands, FULL } from "../define.js";

const commands = (): Promise<typeof import("../commands/privacy.js")> => import("../commands/privacy.js");

export function definePrivacyCommands({ addOperation, group }: Commands): void {
  addOperation("privacy [asset]", "privacy", async () => (await commands()).privacy).option(...FULL);
  addOperation("label <asset> <decision>", "label", async () => (await commands()).label);
  const erasure = group("erasure", "Trace a person's data for erasure, and record the evidence");
  erasure
    .addOperation("open <asset>", "openErasure", async () => (await commands()).openErasure)
    .option(...FULL);
  erasure.addOperation("show <reference>", "erasure", async () => (await commands()).erasure).option(...FULL);
  erasure.addOperation(
    "record <reference> <item> <outcome>",
    "recordErasure",
    async () => (await commands()).recordErasure,
  );
  erasure.addOperation("list", "erasures", async () => (await commands()).erasures);
}
