import type { RetireOptions, RunsOptions } from "../../app/contract.js";
import { copyStore } from "../../app/project.js";
import type { Paging } from "../../model/history.js";
import { refusedText, runsText } from "../../report/store-text.js";
import { count } from "../../report/words.js";
import { type Globals, refuseServer, withKnockon } from "../connect.js";
import { printResult } from "../output.js";

export async function runs(
  [asset]: string[],
  { full = false, ...options }: RunsOptions & { readonly full?: boolean },
  globals: Globals,
): Promise<void> {
  const page = await withKnockon(globals, (knockon) => knockon.runs({ ...options, asset }));
  await printResult(globals, page, () => runsText(page, full || options.run !== undefined));
}

export async function refused(_: string[], paging: Paging, globals: Globals): Promise<void> {
  await printResult(
    globals,
    await withKnockon(globals, (knockon) => knockon.refusedEvents(paging)),
    refusedText,
  );
}

export async function retire(_: string[], options: RetireOptions, globals: Globals): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.retire(options));
  await printResult(globals, result, ({ retired, name, namespace, at }) => [
    [`Retired the ${retired} ${name} in ${namespace} as of ${at}. An earlier --as-of still sees it.`],
  ]);
}

export async function copy([url = ""]: string[], _: object, globals: Globals): Promise<void> {
  refuseServer(globals, "copy");
  await printResult(globals, await copyStore(globals.db, url), ({ rows }) => [
    [`Copied ${count(rows, "row")}. Point --db or KNOCKON_DB at the new store; the old one is unchanged.`],
  ]);
}
