import type { Commands } from "../define.js";

const upkeep = (): Promise<typeof import("../commands/upkeep.js")> => import("../commands/upkeep.js");

export function defineUpkeepCommands({ add }: Commands): void {
  add("prune", "Remove old raw events and runs, and keep all lineage", async () => (await upkeep()).prune)
    .requiredOption("--before <time>", "a span such as 90d, or a date")
    .option("--dry-run", "only count what would go");
  add("backup <file>", "Write the whole store to a new file", async () => (await upkeep()).backup);
  add("restore <file>", "Fill an empty store from a backup", async () => (await upkeep()).restore).option(
    "--keep-tokens",
    "let its tokens and logins work again, even any that were revoked since",
  );
}
