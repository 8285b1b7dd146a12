import type { GlossaryOptions, HealthOptions, ReviewOptions } from "../../app/health/operations.js";
import { glossaryText } from "../../report/glossary-text.js";
import { healthText, reviewsText, reviewText } from "../../report/health-text.js";
import { type Globals, withKnockon } from "../connect.js";
import { printResult } from "../output.js";

type Folding = { readonly full?: boolean };

export async function health(
  _: string[],
  { full = false, ...options }: HealthOptions & Folding,
  globals: Globals,
): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.health(options));
  await printResult(globals, result, () => healthText(result, full || options.measure !== undefined));
  if (!result.passed) process.exitCode = 1;
}

export async function review(
  [from = "", to = "", decision]: string[],
  options: ReviewOptions,
  globals: Globals,
): Promise<void> {
  const given = { ...options, decision: decision as ReviewOptions["decision"] };
  await printResult(
    globals,
    await withKnockon(globals, (knockon) => knockon.review(from, to, given)),
    reviewText,
  );
}

export async function reviews(_: string[], __: unknown, globals: Globals): Promise<void> {
  await printResult(globals, await withKnockon(globals, (knockon) => knockon.reviews()), reviewsText);
}

export async function glossary(
  [term]: string[],
  { full = false, ...options }: GlossaryOptions & Folding,
  globals: Globals,
): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.glossary({ ...options, term }));
  await printResult(globals, result, () => glossaryText(result, full || term !== undefined));
}
