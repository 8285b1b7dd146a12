// The estate's edges as integers: to choose questions by their reach, and to fill the PostgreSQL baseline.
import pg from "pg";
import { IntList } from "../../src/model/knowledge/int-list.js";
import { startPostgres } from "../../test/support/postgres.js";
import { type Table, wiresOf } from "./estate.js";

/** A node is its table's index above its column's position. */
export const POSITIONS = 256;

export class Edges {
  private readonly starts: Int32Array;
  private readonly targets: Int32Array;

  constructor(tables: readonly Table[]) {
    const [sources, targets] = [new IntList(), new IntList()];
    for (const table of tables) {
      for (const { input, from, to } of wiresOf(tables, table)) {
        sources.push(input * POSITIONS + from);
        targets.push(table.index * POSITIONS + to);
      }
    }
    // A counting sort, which leaves each node's start in place of its end.
    const starts = new Int32Array(tables.length * POSITIONS + 1);
    const change = (node: number, by: number): number => {
      starts[node] = (starts[node] ?? 0) + by;
      return starts[node];
    };
    for (let edge = 0; edge < sources.length; edge++) change(sources.at(edge), 1);
    for (let node = 1; node < starts.length; node++) change(node, starts[node - 1] ?? 0);
    this.targets = new Int32Array(targets.length);
    for (let edge = sources.length - 1; edge >= 0; edge--)
      this.targets[change(sources.at(edge), -1)] = targets.at(edge);
    this.starts = starts;
  }

  get count(): number {
    return this.targets.length;
  }

  from(node: number): Int32Array {
    return this.targets.subarray(this.starts[node], this.starts[node + 1]);
  }

  /** How many nodes this one reaches. It stops counting past `most`. */
  reach(start: number, most: number): number {
    const reached = new Set([start]);
    for (const node of reached) {
      if (reached.size > most) break;
      for (const target of this.from(node)) reached.add(target);
    }
    return reached.size - 1;
  }
}

const RECURSIVE = `
  with recursive reach (node) as (select $1::int union select e.target from reach join edges e on e.source = reach.node)`;
const ROWS_AT_ONCE = 500_000;

export interface Baseline {
  /** Every node that this one reaches, itself included. */
  nodes(start: number): Promise<number[]>;
  /** The same query, which sends back only a count. */
  count(start: number): Promise<number>;
  stop(): Promise<void>;
}

/** Two integers an edge, stored in the order of a covering index, vacuumed, analysed and all in memory. */
export async function startBaseline(edges: Edges, nodes: number): Promise<Baseline> {
  const server = await startPostgres();
  const url = await server.createDatabase();
  const setUp = new pg.Client(url);
  await setUp.connect();
  for (const setting of [
    "shared_buffers = '1GB'",
    "work_mem = '256MB'",
    "maintenance_work_mem = '1GB'",
    "jit = off",
    "random_page_cost = 1",
  ])
    await setUp.query(`alter system set ${setting}`);
  await setUp.end();
  await server.halt();
  await server.resume();

  const client = new pg.Client(url);
  await client.connect();
  await client.query("create unlogged table edges (source int not null, target int not null)");
  for (let node = 0; node < nodes; ) {
    const [sources, targets]: [number[], number[]] = [[], []];
    for (; node < nodes && sources.length < ROWS_AT_ONCE; node++) {
      for (const target of edges.from(node)) {
        sources.push(node);
        targets.push(target);
      }
    }
    await client.query("insert into edges select unnest($1::int[]), unnest($2::int[])", [
      `{${sources}}`,
      `{${targets}}`,
    ]);
  }
  await client.query("create index on edges (source, target)");
  await client.query("vacuum freeze analyze edges");
  const plan = await client.query(`explain ${RECURSIVE} select node from reach`, [0]);
  if (!JSON.stringify(plan.rows).includes("Index Only Scan"))
    throw new Error("The baseline does not use its index.");

  const ask = async (what: string, start: number): Promise<number[]> => {
    const query = { name: what, text: `${RECURSIVE} select ${what} from reach`, rowMode: "array" as const };
    return (await client.query(query, [start])).rows.map(([value]) => Number(value));
  };
  return {
    nodes: (start) => ask("node", start),
    count: async (start) => (await ask("count(*)", start))[0] ?? 0,
    stop: () => client.end().finally(() => server.stop()),
  };
}
