import { createHmac } from "node:crypto";
import { type Grant, namespaceTest } from "../../model/access.js";
import { ensure, unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import type { Context } from "../context.js";
import { followDown } from "../privacy/follow.js";
import { Labels } from "../privacy/labels.js";
import { seedsIn } from "../privacy/seeds.js";
import { bareGap, type Lens } from "./sight.js";

/** Under these keys is SQL, or what an engine said of it. */
const SQL_KEYS = new Set(["expression", "sql", "definition", "stackTrace"]);
const MASKED = "(masked)";

/** Under these keys are knockon's own words and the names of other things, which a column may happen to share. */
const PLAIN_KEYS = new Set(
  `action certainty change classification classifications code contacts document effect environment exposure file id
   kind match mode namespace origin origins owner owners source standard state status subtype tier user users
   wouldBe`.split(/\s+/),
);
/** dbt names a test after its column. */
const TEST_NAME = /(^|\.)(test\.|(source_)?(not_null|unique|accepted_values|relationships|dbt_[a-z]+)_)/i;

/** In lower case: the names of the columns that are classified or whose name suggests it, and of their copies. */
export function sensitiveNames({ graph, stewards }: Context): string[] {
  const labels = new Labels(stewards);
  const records = graph.allDatasets();
  const seeds = records.flatMap((record) => seedsIn(record, labels));
  const copies = followDown(graph, seeds, { valuesOnly: true, nameOf: () => "" });
  const columns = [
    ...seeds.map(({ column }) => column),
    ...records.flatMap((record) => labels.named(record)),
    // A name is masked in every table, so lineage that is known only for whole tables would mask nearly all of them.
    ...copies.flatMap(({ column, certain, exposure }) =>
      certain || exposure !== "unknown" ? (column ?? []) : [],
    ),
  ];
  const leaves = columns.map((column) => column.slice(column.lastIndexOf(".") + 1).toLowerCase());
  return unique(leaves).filter((name) => name !== ANY_COLUMN && name !== "");
}

/** Gives each name one stand-in wherever it occurs, so that columns still match across a star. */
export class ColumnMask {
  readonly #standIns = new Map<string, string>();
  readonly #asWord: RegExp;
  readonly #asPart: RegExp;

  constructor(
    names: readonly string[],
    /** Without it, a stand-in could be found by trying likely names. */
    private readonly salt: string,
  ) {
    const escaped = names
      .toSorted((a, b) => b.length - a.length)
      .map((name) => name.replace(/[.*+?^${}()|[\]\\/]/g, "\\$&"));
    const any = escaped.join("|") || "(?!)";
    this.#asWord = new RegExp(`(?<![\\p{L}\\p{N}_])(?:${any})(?![\\p{L}\\p{N}_])`, "giu");
    this.#asPart = new RegExp(`(?<![\\p{L}\\p{N}])(?:${any})(?![\\p{L}\\p{N}])`, "giu");
  }

  hide(text: string, isTestName = TEST_NAME.test(text)): string {
    return text.replace(isTestName ? this.#asPart : this.#asWord, (found) => {
      const name = found.toLowerCase();
      const standIn = (): string =>
        `masked_${createHmac("sha256", this.salt).update(name).digest("hex").slice(0, 10)}`;
      return ensure(this.#standIns, name, standIn);
    });
  }

  reveal(text: string): string {
    return [...this.#standIns].reduce(
      (shown, [name, standIn]) => shown.replaceAll(standIn, () => name),
      text,
    );
  }
}

/** Only for a caller who is limited to no namespace does `allows("")` hold. */
export function lensOf({ namespaces, mask = [] }: Grant, columns?: ColumnMask): Lens {
  const masksSql = mask.length > 0;
  return {
    allows: namespaceTest(namespaces),
    masksSql,
    masksColumns: columns !== undefined,
    show: (value) => (masksSql ? (masked(value, "", {}, columns) as typeof value) : value),
    realColumn: (shown) => columns?.reveal(shown) ?? shown,
  };
}

type Fields = Readonly<Record<string, unknown>>;

function masked(value: unknown, key: string, parent: Fields, columns: ColumnMask | undefined): unknown {
  if (typeof value === "string") return columns ? maskedText(value, key, parent, columns) : value;
  if (Array.isArray(value)) return value.map((item) => masked(item, key, parent, columns));
  if (typeof value !== "object" || value === null || key === "contacts") return value;
  if (key === "gaps") return maskedGap(value as Gap);
  const fields = value as Fields;
  const isMaskedColumn =
    key === "columns" &&
    typeof fields.name === "string" &&
    columns &&
    columns.hide(fields.name) !== fields.name;
  return Object.fromEntries(
    Object.entries(fields)
      .filter(([name]) => !SQL_KEYS.has(name) && !(isMaskedColumn && name === "description"))
      .map(([name, inner]) => [
        key === "columnMetrics" && columns ? columns.hide(name) : name,
        name === "message" && inner !== undefined ? MASKED : masked(inner, name, fields, columns),
      ]),
  );
}

function maskedGap(gap: Gap): Gap {
  return gap.code === "hidden-by-access" ? gap : { ...bareGap(gap), ...(gap.at && { at: gap.at }) };
}

function maskedText(text: string, key: string, parent: Fields, columns: ColumnMask): string {
  if (PLAIN_KEYS.has(key) || (key === "type" && !/[<(]/.test(text))) return text;
  const namesAsset = key === "dataset" || key === "labels" || (key === "name" && "namespace" in parent);
  if (!namesAsset) return columns.hide(text);
  return parent.kind === "test" || TEST_NAME.test(text) ? columns.hide(text, true) : text;
}
