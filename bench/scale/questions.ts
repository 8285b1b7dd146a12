import { type Edges, POSITIONS } from "./edges.js";
import { DOMAIN_SIZE, HUBS_PER_DOMAIN, type Table } from "./estate.js";

export interface Question {
  readonly asset: string;
  readonly node: number;
  /** In columns. A dataset's rows count as one. */
  readonly reach: number;
}

const QUESTIONS = 10;
const TOLERANCE = 0.15;
/** Every table has this many. */
const FIRST_COLUMNS = 8;

/** Columns of hubs whose reach is within 15% of this, from as many tables as can be had. */
export function questionsReaching(tables: readonly Table[], edges: Edges, wanted: number): Question[] {
  const staged = tables.filter(({ name }) => name.startsWith("dw.staging."));
  const hubs = staged.filter(
    ({ index }) => (index - (staged[0]?.index ?? 0)) % DOMAIN_SIZE < HUBS_PER_DOMAIN,
  );
  const found: Question[] = [];
  for (let position = 0; position < FIRST_COLUMNS; position++) {
    for (const { index, name, columns } of hubs) {
      const node = index * POSITIONS + position;
      const reach = edges.reach(node, 2 * wanted);
      if (Math.abs(reach - wanted) > wanted * TOLERANCE) continue;
      if (found.push({ asset: `${name}.${columns[position]}`, node, reach }) === QUESTIONS) return found;
    }
  }
  if (found.length === 0) throw new Error(`No column of this estate reaches about ${wanted} others.`);
  return found;
}

/** A column of a mart in the first domain, and the start of some names there. Every estate answers them alike. */
export function smallQuestion(tables: readonly Table[]): { asset: string; text: string } {
  const marts = tables.filter(({ name }) => name.startsWith("dw.marts."));
  const { name = "", columns = [] } = marts[60] ?? {};
  return { asset: `${name}.${columns[2]}`, text: name.replace(/^.*\.|_[^_]*$/g, "") };
}
