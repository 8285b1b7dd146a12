import type { ImpactOptions, SearchOptions, ShowOptions, UpstreamOptions } from "../../app/contract.js";
import { KnockonError } from "../../model/errors.js";
import { searchText, showText, upstreamText } from "../../report/asset-text.js";
import { impactCsv } from "../../report/csv.js";
import { impactMarkdown } from "../../report/impact-markdown.js";
import { impactText } from "../../report/impact-text.js";
import { changeText, verdictText } from "../../report/impact-words.js";
import { jsonReport } from "../../report/json.js";
import { hiddenText, placeText, refText } from "../../report/words.js";
import { type Globals, withKnockon } from "../connect.js";
import { print, printLines, printResult, warn } from "../output.js";

type Folding = { readonly full?: boolean };

export function refuseTwoFormats({ json }: Globals, format: string | undefined): void {
  if (!json || format === undefined || format === "json") return;
  throw new KnockonError(
    "bad-option",
    `--json and --format ${format} ask for different things.`,
    "Give only one.",
  );
}

export async function impact(
  [asset]: string[],
  { format, full = false, ...options }: ImpactOptions & Folding & { readonly format?: string },
  globals: Globals,
): Promise<void> {
  if (asset === undefined)
    throw new KnockonError(
      "bad-option",
      "No asset was given.",
      "Name a dataset or column, or a run with --run.",
    );
  refuseTwoFormats(globals, format);
  const result = await withKnockon(globals, (knockon) => knockon.impact(asset, options));
  if (globals.json || format === "json") return print(jsonReport(result));
  if (format === "markdown") return print(impactMarkdown(result));
  if (format === "html") return (await import("../html.js")).printHtml(result, impactMarkdown(result));
  if (format !== "csv") return printLines(impactText(result, full));
  await print(impactCsv(result));
  // Rows alone would hide what the answer does not know.
  warn(`${changeText(result, refText)}: ${verdictText(result)} ${hiddenText(result.hidden)}`.trim());
  for (const { at, message } of result.gaps) warn(`Blind spot: ${`${placeText(at)} ${message}`.trim()}`);
}

export async function upstream(
  [asset = ""]: string[],
  { full = false, ...options }: UpstreamOptions & Folding,
  globals: Globals,
): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.upstream(asset, options));
  await printResult(globals, result, () => upstreamText(result, full));
}

export async function show(
  [asset = ""]: string[],
  { full = false, ...options }: ShowOptions & Folding,
  globals: Globals,
): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.show(asset, options));
  await printResult(globals, result, () => showText(result, full));
}

export async function search(words: string[], options: SearchOptions, globals: Globals): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.search(words.join(" "), options));
  await printResult(globals, result, searchText);
}
