import { getHeapStatistics, setFlagsFromString } from "node:v8";
import type { ScanOptions } from "../../app/knockon.js";
import { absentStore } from "../../app/project.js";
import { scanText } from "../../report/store-text.js";
import { type Globals, withKnockon } from "../connect.js";
import { printResult, progressMeter, warn } from "../output.js";

const LARGE_HEAP_BYTES = 200 * 2 ** 20;

/** Gives the function to call at each step of a scan. */
function heapLimiter(): () => void {
  let isLimited = false;
  return () => {
    if (isLimited || getHeapStatistics().used_heap_size <= LARGE_HEAP_BYTES) return;
    isLimited = true;
    // V8 lets a heap grow to four times what is live before it collects, which only a small scan can afford.
    setFlagsFromString("--heap-growing-percent=30");
  };
}

export async function scan(
  paths: string[],
  { full = false, ...reading }: ScanOptions & { readonly full?: boolean },
  globals: Globals,
): Promise<void> {
  const meter = progressMeter();
  const limitHeap = heapLimiter();
  const options: ScanOptions = {
    ...reading,
    onProgress(progress) {
      limitHeap();
      meter.update(progress);
    },
  };
  const absent = globals.server === undefined && absentStore({ db: globals.db });
  const scanning = absent
    ? (await import("../../app/scan.js")).scanIntoNew(absent, paths, options)
    : withKnockon(globals, (knockon) => knockon.scan(paths, options), { create: true });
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
