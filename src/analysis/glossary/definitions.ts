import type { LineageGraph } from "../../graph/graph.js";
import { type ColumnRef, refOf } from "../../graph/path.js";
import type { Link } from "../../model/graph.js";
import { compareText, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Definition } from "./types.js";

/** How a column is worked out, past all that only copies or adds up another. */
interface Formula {
  readonly end: ColumnRef;
  readonly inputs: readonly ColumnRef[];
  /** Its aggregates other than a sum, which read alike in every tool's language. */
  readonly aggregates: string;
  /** Its operators and constants, which can be compared only within one language. */
  readonly arithmetic: string;
  readonly link?: Link | undefined;
}

const AGGREGATES =
  /\b(count(?:d|_?distinct|\s*\(\s*distinct)?|distinctcount|avg|average|min|max|median)(?=\s*\(|(?<=distinct)\s)/gi;
const REFERENCES = /\$\{[^}]*\}|'[^']*'(?=\[)|\[[^\]]*\]|"[^"]*"|`[^`]*`/g;
const ARITHMETIC = /'[^']*'|(?<![\w.])\d+(?:\.\d+)?|[-+/<>=]|(?<!\()\*/g;

const keyOf = ({ dataset, column }: ColumnRef): string => `${dataset} ${column?.toLowerCase()}`;

/** The distinct ways in which these columns are worked out. One whose lineage is unknown is left out. */
export function definitionsOf(graph: LineageGraph, holders: readonly ColumnRef[]): Definition[] {
  const groups = new Map<string, { formula: Formula; holders: ColumnRef[] }[]>();
  const language = ({ end }: Formula): string => graph.dataset(end.dataset).namespace;
  for (const holder of holders) {
    const links = linksInto(graph, holder);
    if (links.length === 0 || links.some(({ subtype }) => subtype === "OPAQUE")) continue;
    const formula = formulaOf(graph, holder);
    const key = JSON.stringify([formula.aggregates, formula.inputs.map(keyOf).sort()]);
    const alike = groups.get(key) ?? [];
    groups.set(key, alike);
    const same = alike.find(
      (each) =>
        language(each.formula) !== language(formula) || each.formula.arithmetic === formula.arithmetic,
    );
    if (same) same.holders.push(holder);
    else alike.push({ formula, holders: [holder] });
  }
  return [...groups.values()].flat().map(({ formula, holders: own }) =>
    withoutBlanks({
      columns: own.map((holder) => refOf(graph, holder)),
      inputs: formula.inputs.map((input) => refOf(graph, input)),
      expression: formula.link?.expression,
      at: formula.link?.at,
    }),
  );
}

function formulaOf(graph: LineageGraph, holder: ColumnRef): Formula {
  const { end, links } = peel(graph, holder);
  const inputs: ColumnRef[] = links.length === 0 ? [end] : [];
  for (const { from } of links) inputs.push(from.column === null ? from : peel(graph, from).end);
  const link = links.find(({ expression }) => expression) ?? links[0];
  return { end, inputs: uniqueBy(inputs, keyOf), link, ...operationsOf(graph, end, links) };
}

/** A daily sum of a column, and a dashboard's sum of that, are still that column's definition. */
function peel(graph: LineageGraph, start: ColumnRef): { end: ColumnRef; links: Link[] } {
  const seen = new Set<string>();
  for (let end = start; ; ) {
    seen.add(keyOf(end));
    const links = linksInto(graph, end).filter(({ subtype }) => subtype !== "OPAQUE");
    const [only] = links;
    const { aggregates, arithmetic } = operationsOf(graph, end, links);
    const isPlain = only?.type === "DIRECT" && links.length === 1 && aggregates + arithmetic === "";
    if (!isPlain || seen.has(keyOf(only.from))) return { end, links };
    end = only.from;
  }
}

function operationsOf(
  graph: LineageGraph,
  { dataset, column }: ColumnRef,
  links: readonly Link[],
): Pick<Formula, "aggregates" | "arithmetic"> {
  const measure = graph.dataset(dataset).columns.find(({ name }) => name === column)?.measure ?? "";
  const expressions = unique(links.flatMap((link) => (link.subtype !== "IDENTITY" && link.expression) || []));
  const code = `${measure}( ${expressions.join(" ").replace(REFERENCES, " x ")}`;
  const aggregates = [...code.matchAll(AGGREGATES)].map(([name]) =>
    /distinct|countd/i.test(name) ? "distinct" : name.toLowerCase().replace("average", "avg"),
  );
  // The zero of `coalesce(x, 0)` changes no sum.
  const arithmetic = (code.match(ARITHMETIC) ?? []).filter((token) => token !== "0");
  return {
    aggregates: unique(aggregates).sort(compareText).join(),
    arithmetic: arithmetic.sort(compareText).join(),
  };
}

/** What gives a column its values. A metric's own filters are part of what it means. */
function linksInto(graph: LineageGraph, { dataset, column }: ColumnRef): Link[] {
  const isMetric = graph.dataset(dataset).kind === "metric";
  const nodes =
    column === null
      ? graph.nodes(dataset)
      : [...graph.nodesAt(dataset, column), ...(isMetric ? graph.nodesAt(dataset, null) : [])];
  const links = nodes.flatMap(({ id }) => graph.linksInto(id));
  const telling = links.filter(
    ({ type, subtype }) => type === "DIRECT" || ["CONDITIONAL", "FILTER", "OPAQUE"].includes(subtype),
  );
  // A count of rows names no column.
  const found = telling.length > 0 ? telling : links.filter(({ subtype }) => subtype === "ROWS");
  return uniqueBy(found, ({ from }) => from.id);
}
