import { openProject } from "../../app/project.js";
import * as upkeep from "../../app/upkeep/upkeep.js";
import { count } from "../../report/words.js";
import { type Globals, refuseServer } from "../connect.js";
import { printResult } from "../output.js";

export async function prune(
  _: string[],
  options: { readonly before: string; readonly dryRun?: boolean },
  globals: Globals,
): Promise<void> {
  refuseServer(globals, "prune");
  const project = await openProject({ db: globals.db, create: false });
  const result = await upkeep.prune(project, options).finally(() => project.store.close());
  await printResult(globals, result, ({ dryRun, runs, events, measurements, before }) => [
    [
      `${dryRun ? "Would remove" : "Removed"} ${count(runs, "run")}, ${count(events, "raw event")} and ` +
        `${count(measurements, "measurement")} from before ${before}.`,
    ],
    ["All lineage stays, and so do each job's last run and last success."],
  ]);
}

export async function backup([name = ""]: string[], _: object, globals: Globals): Promise<void> {
  refuseServer(globals, "backup");
  await printResult(globals, await upkeep.backUp(globals.db, name), ({ rows, file }) => [
    [`Backed up ${count(rows, "row")} to ${file}.`],
  ]);
}

export async function restore(
  [name = ""]: string[],
  options: { readonly keepTokens?: boolean },
  globals: Globals,
): Promise<void> {
  refuseServer(globals, "restore");
  await printResult(
    globals,
    await upkeep.restore(globals.db, name, options),
    ({ rows, file, revokedTokens }) => [
      [`Restored ${count(rows, "row")} from ${file}.`],
      ...(revokedTokens.length === 0
        ? []
        : [
            [
              `Revoked ${count(revokedTokens.length, "token")}, since the backup cannot know of later revocations: ${revokedTokens.join(", ")}.`,
            ],
            [
              "Make new ones with `knockon token create`. If none was revoked since, you can restore again with --keep-tokens.",
            ],
          ]),
    ],
  );
}
