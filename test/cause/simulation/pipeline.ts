import type { Random } from "../../truth/random.js";

export const COLUMNS = ["amount", "code", "label"];
export const FAULTS = [
  "failed",
  "missing",
  "late",
  "partition",
  "schema",
  "code",
  "assertion",
  "volume",
  "nulls",
];

export const between = (random: Random, least: number, most: number) =>
  least + (random.int(0, 9999) / 9999) * (most - least);

/** Roughly normal, with a tail: one draw in twenty is three times as wide. */
export const noise = (random: Random) =>
  (between(random, -1, 1) + between(random, -1, 1) + between(random, -1, 1)) * (random.chance(0.05) ? 3 : 1);

function makeTable(random: Random, name: string, layer: number, parents) {
  const sourceOf = () =>
    parents.length > 0 ? { table: random.pick(parents), column: random.pick(COLUMNS) } : undefined;
  return {
    name,
    layer,
    parents,
    /** The first parent gives the rows, and the others are looked up in. */
    from: Object.fromEntries(COLUMNS.map((column) => [column, sourceOf()])),
    /** An aggregate hides most of a change in volume. */
    aggregates: layer > 0 && random.chance(0.25),
    /** It fills nulls with zeros, so they go on as wrong values. */
    coalesces: layer > 0 && random.chance(0.2),
    /** It waits for its parents. The others start by the clock, whatever has happened. */
    waits: random.chance(0.5),
    rows: Math.round(10 ** between(random, 2.5, 6)),
    jitter: between(random, 0.01, 0.1),
    growth: between(random, 0, 0.015),
    weekend: layer === 0 && random.chance(0.3) ? between(random, 0.4, 0.8) : 1,
    nulls: Object.fromEntries(
      COLUMNS.map((column) => [column, random.chance(0.6) ? 0 : between(random, 0, 0.1)]),
    ),
    minutes: between(random, 3, 35),
    flaky: random.chance(0.1),
    chronic: random.chance(0.05),
    // What its job reports differs from job to job.
    reports: {
      runs: random.chance(0.92),
      rows: random.chance(0.7),
      metrics: random.chance(0.5),
      tests: random.chance(0.4),
      schema: random.chance(0.7),
      columns: random.chance(0.7),
      version: random.chance(0.6),
    },
  };
}

/** Three to six layers that narrow to one asset, and one fault on the way to the column that is asked about. */
export function makePipeline(random: Random) {
  const layers = [];
  const depth = random.int(3, 6);
  for (let layer = 0; layer < depth; layer++) {
    const width = layer === depth - 1 ? 1 : random.int(2, layer === 0 ? 5 : 4);
    const parentsOf = () =>
      layer === 0
        ? []
        : [...new Set([...random.some(layers[layer - 1], 1, 3), ...random.some(layers.flat(), 0, 1)])];
    layers.push(random.times(width, width, () => makeTable(random, "", layer, parentsOf())));
  }
  const tables = layers.flat();
  // Names must not give away the order.
  for (const [index, table] of random.shuffle(tables).entries()) table.name = `db.t${index}`;

  const asset = tables.at(-1);
  const chain = [{ table: asset, column: random.pick(COLUMNS) }];
  for (const { table, column } of chain) if (table.from[column]) chain.push(table.from[column]);
  const kind = random.pick(FAULTS);
  const { table: origin, column } =
    random.chance(0.08) && kind !== "partition" ? chain[0] : random.pick(chain.slice(1));
  const days = random.int(10, 24);
  const fault = {
    kind,
    origin,
    column,
    day: days - 1 - (kind === "late" || kind === "partition" ? 0 : random.int(0, 2)),
    shows: kind === "code" ? random.pick(["nulls", "volume", "values"]) : kind,
    size: between(random, 0, 1),
  };
  // A fault that leaves no trace at its origin cannot be found by anyone.
  const trace = { schema: "schema", code: "version", assertion: "tests", volume: "rows", nulls: "metrics" }[
    kind
  ];
  Object.assign(origin.reports, { runs: true }, trace && { [trace]: true });
  for (const table of [asset, chain[chain.findIndex((step) => step.table === origin) - 1]?.table ?? asset])
    table.reports.runs = true;
  if (kind === "partition")
    for (const table of tables) if (table.parents.includes(origin)) table.waits = false;
  return {
    tables,
    days,
    fault,
    partitioned: kind === "partition" || random.chance(0.3),
    /** One commit id for all jobs, so that every merge looks like a change to each. */
    oneRepository: random.chance(0.25),
    question: random.chance(0.5) ? asset.name : `${asset.name}.${chain[0].column}`,
  };
}
