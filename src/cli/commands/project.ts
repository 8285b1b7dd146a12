import { scanText } from "../../report/store-text.js";
import { dim, type Line, styled } from "../../report/terminal.js";
import { type Globals, refuseServer, withKnockon } from "../connect.js";
import { printResult, progressMeter, warn } from "../output.js";

export async function scan(
  paths: string[],
  { dialect, full = false }: { readonly dialect?: string; readonly full?: boolean },
  globals: Globals,
): Promise<void> {
  const meter = progressMeter();
  const options = { dialect, onProgress: meter.update };
  const scanning = withKnockon(globals, (knockon) => knockon.scan(paths, options), { create: true });
  const result = await scanning.finally(meter.clear);
  for (const notice of result.notices) warn(notice);
  await printResult(globals, result, () => scanText(result, full));
}

export async function sql(
  [file = "-"]: string[],
  { dialect }: { readonly dialect?: string },
  globals: Globals,
): Promise<void> {
  const { analyseFile } = await import("../../app/script.js");
  const { sqlText } = await import("../../report/sql-text.js");
  await printResult(globals, await analyseFile(file, dialect), sqlText);
}

export async function init(
  _: string[],
  options: { readonly force?: boolean },
  globals: Globals,
): Promise<void> {
  const result = await (await import("../../app/init.js")).initialise(process.cwd(), options);
  for (const notice of result.notices) warn(notice);
  await printResult(globals, result, ({ file }) => [
    [`Wrote ${file}. Look it over, and then run \`knockon scan\`.`],
  ]);
}

export async function demo(_: string[], __: object, globals: Globals): Promise<void> {
  refuseServer(globals, "demo");
  const { DEMO_ASSET, runDemo } = await import("../../app/demo.js");
  const { impactText } = await import("../../report/impact-text.js");
  const { folder, scan: scanned, impact } = await runDemo(globals.db);
  const typed = (command: string): Line[] => [[], [dim("$ "), styled("bold", `knockon ${command}`)]];
  await printResult(globals, impact, () => [
    [`A small shop's pipeline, in ${folder}`],
    ...typed("scan"),
    ...scanText({ ...scanned, gaps: [] }, false),
    ...typed(`impact ${DEMO_ASSET} --change drop`),
    ...impactText(impact, false),
    [],
    globals.db === undefined
      ? [dim("Nothing was stored. To keep it and ask more: knockon demo --db shop.db")]
      : [],
    [dim("In your own project: knockon scan . && knockon impact TABLE.COLUMN --change drop")],
  ]);
}
