import { shortener } from "../../src/report/words.js";

const LONGEST_WHOLE_NAME = 30;

export type Brief = <Named extends { readonly dataset: string | null }>(named: Named) => Named;

/** Cuts a long name down to as many last parts as tell it from these others. */
export function briefAmong(others: readonly { readonly dataset: string | null }[]): Brief {
  const shorten = shortener(others.map(({ dataset }) => dataset));
  return (named) =>
    (named.dataset?.length ?? 0) > LONGEST_WHOLE_NAME
      ? { ...named, dataset: shorten({ dataset: named.dataset, column: null }).dataset }
      : named;
}
