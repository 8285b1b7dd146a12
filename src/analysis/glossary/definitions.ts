import type { GraphReader } from "../../graph/reader.js";
import { refOf, type Spot } from "../../graph/trail.js";
import type { Link } from "../../model/graph.js";
import { compareText, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Definition } from "./types.js";

/** How a column is worked out, past all that only copies or adds up another. */
interface Formula {
  readonly end: Spot;
  readonly inputs: readonly Spot[];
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

const keyOf = ({ dataset, column }: Spot): string => `${dataset} ${column?.toLowerCase()}`;

/** The distinct ways in which these columns are worked out. One whose lineage is unknown is left out. */
export async function definitionsOf(reader: GraphReader, holders: readonly Spot[]): Promise<Definition[]> {
  const groups = new Map<string, { formula: Formula; holders: Spot[] }[]>();
  const language = ({ end }: Formula): string => reader.dataset(end.dataset).namespace;
  for (const holder of holders) {
    const links = await linksInto(reader, holder);
    if (links.length === 0 || links.some(({ subtype }) => subtype === "OPAQUE")) continue;
    const formula = await formulaOf(reader, holder);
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
      columns: own.map((holder) => refOf(reader, holder)),
      inputs: formula.inputs.map((input) => refOf(reader, input)),
      expression: formula.link?.expression,
      at: formula.link?.at,
    }),
  );
}

async function formulaOf(reader: GraphReader, holder: Spot): Promise<Formula> {
  const { end, links } = await peel(reader, holder);
  const inputs: Spot[] = links.length === 0 ? [end] : [];
  for (const { from } of links) inputs.push(from.column === null ? from : (await peel(reader, from)).end);
  const link = links.find(({ expression }) => expression) ?? links[0];
  return { end, inputs: uniqueBy(inputs, keyOf), link, ...operationsOf(reader, end, links) };
}

/** A daily sum of a column, and a dashboard's sum of that, are still that column's definition. */
async function peel(reader: GraphReader, start: Spot): Promise<{ end: Spot; links: Link[] }> {
  const seen = new Set<string>();
  for (let end = start; ; ) {
    seen.add(keyOf(end));
    const links = (await linksInto(reader, end)).filter(({ subtype }) => subtype !== "OPAQUE");
    const [only] = links;
    const { aggregates, arithmetic } = operationsOf(reader, end, links);
    const isPlain = only?.type === "DIRECT" && links.length === 1 && aggregates + arithmetic === "";
    if (!isPlain || seen.has(keyOf(only.from))) return { end, links };
    end = only.from;
  }
}

function operationsOf(
  reader: GraphReader,
  { dataset, column }: Spot,
  links: readonly Link[],
): Pick<Formula, "aggregates" | "arithmetic"> {
  const measure = reader.dataset(dataset).columns.find(({ name }) => name === column)?.measure ?? "";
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
async function linksInto(reader: GraphReader, { dataset, column }: Spot): Promise<Link[]> {
  await reader.open([dataset]);
  const isMetric = reader.dataset(dataset).kind === "metric";
  const nodes =
    column === null
      ? reader.nodes.of(dataset)
      : [...reader.nodesAt(dataset, column), ...(isMetric ? reader.nodesAt(dataset, null) : [])];
  await reader.linksInto.load(nodes.map(({ id }) => id));
  const links = nodes.flatMap(({ id }) => reader.linksInto.of(id));
  const telling = links.filter(
    ({ type, subtype }) => type === "DIRECT" || ["CONDITIONAL", "FILTER", "OPAQUE"].includes(subtype),
  );
  // A count of rows names no column.
  const found = telling.length > 0 ? telling : links.filter(({ subtype }) => subtype === "ROWS");
  return uniqueBy(found, ({ from }) => from.id);
}
