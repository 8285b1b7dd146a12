import { type Edges, POSITIONS } from "./edges.js";
import { DOMAIN_SIZE, type Table } from "./estate.js";

export interface Question {
  readonly asset: string;
  readonly node: number;
  /** In columns. A dataset's rows count as one. */
  readonly reach: number;
}

const QUESTIONS = 10;
const TOLERANCE = 0.15;

/** Columns of different tables whose reach is within 15% of this. Hubs are the first of a domain's staging layer. */
export function questionsReaching(tables: readonly Table[], edges: Edges, wanted: number): Question[] {
  const found: Question[] = [];
  const staged = tables.filter(({ name }) => name.startsWith("dw.staging."));
  const hubs = staged.filter(({ index }) => (index - (staged[0]?.index ?? 0)) % DOMAIN_SIZE < 8);
  for (const { index, name, columns } of hubs) {
    for (const [position, column] of columns.slice(0, 4).entries()) {
      const node = index * POSITIONS + position;
      const reach = edges.reach(node, wanted * (1 + TOLERANCE) + 1);
      if (Math.abs(reach - wanted) > wanted * TOLERANCE) continue;
      found.push({ asset: `${name}.${column}`, node, reach });
      break;
    }
    if (found.length === QUESTIONS) break;
  }
  return found;
}

/** A column of a mart in the first domain, and the start of some names there. Every estate answers them alike. */
export function smallQuestion(tables: readonly Table[]): { asset: string; text: string } {
  const marts = tables.filter(({ name }) => name.startsWith("dw.marts."));
  const { name = "", columns = [] } = marts[60] ?? {};
  return { asset: `${name}.${columns[2]}`, text: name.replace(/^.*\.|_[^_]*$/g, "") };
}
