import type {
  ErasureReport,
  LabelOptions,
  OpenErasureOptions,
  PrivacyInputs,
  PrivacyOptions,
} from "../../app/privacy/operations.js";
import { erasuresText, erasureText, recordedText } from "../../report/erasure-text.js";
import { labelText, privacyText } from "../../report/privacy-text.js";
import { type Globals, withKnockon } from "../connect.js";
import { printResult } from "../output.js";

type Folding = { readonly full?: boolean };

export async function privacy(
  [asset]: string[],
  { full = false, ...options }: PrivacyOptions & Folding,
  globals: Globals,
): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.privacy(asset, options));
  await printResult(globals, result, () => privacyText(result, full));
}

export async function label(
  [asset = "", decision]: string[],
  options: LabelOptions,
  globals: Globals,
): Promise<void> {
  const given = { ...options, decision: decision as LabelOptions["decision"] };
  await printResult(globals, await withKnockon(globals, (knockon) => knockon.label(asset, given)), labelText);
}

export async function openErasure(
  [asset = ""]: string[],
  { full = false, ...options }: OpenErasureOptions & Folding,
  globals: Globals,
): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.openErasure(asset, options));
  await printResult(globals, result, () => erasureText(result, full));
}

export async function erasure(
  [reference = ""]: string[],
  { full = false }: Folding,
  globals: Globals,
): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.erasure(reference));
  await printResult(globals, result, () => erasureText(result, full));
}

export async function recordErasure(
  [reference = "", item = "", outcome]: string[],
  options: ErasureReport,
  globals: Globals,
): Promise<void> {
  const report = { ...options, item, outcome: outcome as ErasureReport["outcome"] };
  const result = await withKnockon(globals, (knockon) => knockon.recordErasure(reference, report));
  await printResult(globals, result, recordedText);
}

export async function erasures(
  _: string[],
  options: PrivacyInputs["erasures"],
  globals: Globals,
): Promise<void> {
  await printResult(
    globals,
    await withKnockon(globals, (knockon) => knockon.erasures(options)),
    erasuresText,
  );
}
