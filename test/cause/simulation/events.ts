import { runEvent, WAREHOUSE } from "../../support/workspace.js";
import type { Random } from "../../truth/random.js";
import { between, COLUMNS, noise } from "./pipeline.js";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const FIRST_DAY = Date.parse("2024-03-04T01:00:00Z");
const LAYER_MINUTES = 90;

const eachColumn = (make) => Object.fromEntries(COLUMNS.map((column) => [column, make(column)]));

/** Runs a pipeline day by day. The data's state flows from table to table; the events say only what jobs report. */
export function eventsOf(random: Random, pipeline) {
  const { tables, days, fault } = pipeline;
  const events = [];
  const states = new Map();
  const jobs = new Map(tables.map((table) => [table, { version: 0, extra: [], spareNulls: 0 }]));
  const offset = random.int(0, 6);
  let commit = 0;

  // A job that reports no runs is still in the graph, as it would be from a scan of its code.
  for (const { name, parents } of tables.filter(({ reports }) => !reports.runs)) {
    const names = parents.map((parent) => parent.name);
    const {
      run: _,
      eventType: __,
      ...jobEvent
    } = runEvent(`make_${name}`, names, [name], { time: new Date(FIRST_DAY).toISOString() });
    events.push(jobEvent);
  }

  for (let day = 0; day < days; day++) {
    const midnight = FIRST_DAY + (day + offset) * DAY;
    const isWeekend = (day + offset) % 7 >= 5;
    if (random.chance(0.35) || (fault.kind === "code" && day === fault.day)) commit++;
    for (const table of tables) {
      const job = jobs.get(table);
      const kind = table === fault.origin && day >= fault.day ? fault.kind : undefined;
      // Harmless noise falls on any day, that of the fault too.
      if (random.chance(0.05) || (kind === "code" && day === fault.day)) job.version++;
      if (random.chance(0.015)) job.extra.push(`extra_${day}`);
      if (random.chance(0.005)) job.extra.shift();
      job.spareNulls = random.chance(0.03) ? between(random, 0.3, 1) : 0;

      const inputs = table.parents.map((parent) => states.get(parent));
      let start = midnight + (table.layer * LAYER_MINUTES + between(random, 0, 6)) * MINUTE;
      if (random.chance(0.04)) start += between(random, 10, 45) * MINUTE;
      if (kind === "late" || kind === "partition") start += (120 + 400 * fault.size) * MINUTE;
      if (kind === "missing" || (table.waits && inputs.some((input) => input?.day !== day))) continue;
      if (table.waits) start = Math.max(start, ...inputs.map(({ end }) => end + MINUTE));
      const seen = inputs.map((input) => (input && input.end > start ? input.earlier : input));
      const data = dataOf(random, pipeline, table, seen, { day, isWeekend, kind });

      const attempt = (type: string, minutes: number, error?: string) => {
        const end = start + minutes * MINUTE;
        const version = pipeline.oneRepository ? commit : job.version;
        if (table.reports.runs)
          events.push(
            ...report(random, pipeline, table, { ...job, version }, data, {
              type,
              start,
              end,
              error,
              midnight,
              run: events.length,
            }),
          );
        return end;
      };
      if (random.chance(0.03)) start = attempt("FAIL", 1, "connection reset") + 3 * MINUTE;
      if (kind === "failed" || data.breaks) attempt("FAIL", 2, "the task exited with code 1");
      else {
        const end = attempt("COMPLETE", Math.max(1, table.minutes * (1 + 0.15 * noise(random))));
        states.set(table, { ...data, day, end, earlier: { ...states.get(table), earlier: undefined } });
      }
    }
  }
  return events;
}

function dataOf(random: Random, { fault, days, partitioned }, table, inputs, { day, isWeekend, kind }) {
  const inputOf = (parent) => inputs[table.parents.indexOf(parent)];
  const isStale = (input) => input?.day !== day;
  const [driver] = inputs;
  let volume = (driver?.volume ?? 1) * (isWeekend ? table.weekend : 1);
  if (driver && partitioned && isStale(driver)) volume = 0.02;
  if (table.aggregates) volume **= 0.2;
  // A sale, days ago: real, harmless, and passed all the way down.
  if (table.layer === 0 && day < days - 4 && random.chance(0.02)) volume *= between(random, 1.5, 3);

  let breaks = false;
  const columns = eachColumn((column) => {
    const source = table.from[column];
    const input = source && inputOf(source.table);
    let { nulls = 0, scale = 1, invalid = false, retyped = false } = input?.columns?.[source.column] ?? {};
    if (input && input !== driver) {
      // Rows that a lookup lacks come out as nulls.
      if (input.lost) nulls = Math.max(nulls, input.lost);
      if (partitioned && isStale(input)) nulls = 1;
    }
    if (retyped && fault.size < 0.5) breaks = true;
    else if (retyped) nulls = Math.max(nulls, fault.size);
    if (table.coalesces) [scale, nulls] = [scale * (1 - nulls), 0];
    const own = kind && column === fault.column ? fault.shows : undefined;
    if (own === "nulls") nulls = 0.15 + 0.85 * fault.size;
    if (own === "values") scale *= fault.size < 0.5 ? 0.01 + fault.size : 100 * (fault.size - 0.48);
    return {
      nulls,
      scale,
      invalid: own === "assertion" || (invalid && !table.aggregates),
      retyped: own === "schema",
    };
  });
  let lost = driver?.lost ?? 0;
  if (kind && fault.shows === "volume") {
    const factor = fault.size < 0.75 ? 0.02 + 0.6 * fault.size : 2 + 4 * (fault.size - 0.75);
    volume *= factor;
    lost = Math.max(0, 1 - factor);
  }
  volume *= 1 + (table.layer === 0 ? table.jitter : table.jitter / 3) * noise(random);
  // Now and then a job writes an odd number of rows that nothing downstream feels, as after a compaction.
  const oddity = random.chance(0.01) ? between(random, 1.4, 2.5) : 1;
  const rows = Math.max(0, Math.round(table.rows * volume * oddity * (1 + table.growth) ** day));
  return { volume, lost, rows, columns, breaks };
}

function report(
  random: Random,
  { partitioned },
  table,
  job,
  data,
  { type, start, end, error, midnight, run },
) {
  const { reports } = table;
  const { rows, columns } = data;
  const partition = {
    type: "partition",
    partitions: [{ dimensions: { day: new Date(midnight).toISOString().slice(0, 10) } }],
  };
  const fields = [
    ...COLUMNS.map((name) => ({ name, type: columns[name].retyped ? "text" : "numeric" })),
    ...["spare", ...job.extra].map((name) => ({ name, type: "text" })),
  ];
  const lineage = eachColumn((column) => {
    const source = table.from[column];
    return {
      inputFields: source ? [{ namespace: WAREHOUSE, name: source.table.name, field: source.column }] : [],
    };
  });
  const metricsOf = (column) => {
    const share = Math.min(
      1,
      columns[column].nulls + table.nulls[column] * Math.max(0, 1 + 0.15 * noise(random)),
    );
    const nullCount = Math.round(rows * share);
    return { nullCount, sum: (rows - nullCount) * 40 * columns[column].scale * (1 + 0.04 * noise(random)) };
  };
  const assertions = [
    ...COLUMNS.flatMap((column) => [
      { assertion: "accepted_values", column, success: !columns[column].invalid },
      ...(table.nulls[column] === 0
        ? [{ assertion: "not_null", column, success: columns[column].nulls === 0 }]
        : []),
    ]),
    { assertion: "reconciles", success: !(table.flaky && random.chance(0.2)) },
    { assertion: "no_orphans", severity: "warn", success: !table.chronic },
  ];
  const isDone = type === "COMPLETE";
  const output = {
    name: table.name,
    facets: {
      ...(reports.schema && { schema: { fields } }),
      ...(reports.columns && table.layer > 0 && { columnLineage: { fields: lineage } }),
    },
    outputFacets: partitioned ? { subset: { outputCondition: partition } } : {},
  };
  const written = {
    ...output,
    outputFacets: { ...output.outputFacets, ...(reports.rows && { outputStatistics: { rowCount: rows } }) },
  };
  const inputs = table.parents.map(({ name }) => ({
    name,
    inputFacets: partitioned ? { subset: { inputCondition: partition } } : {},
  }));
  const event = (eventType, time, outputs, facets = {}) => {
    const made = runEvent(`make_${table.name}`, inputs, outputs, {
      run,
      type: eventType,
      time: new Date(time).toISOString(),
      facets,
    });
    return reports.version
      ? { ...made, job: { ...made.job, facets: { sourceCodeLocation: { version: `v${job.version}` } } } }
      : made;
  };
  const events = [
    event("START", start, [output]),
    event(type, end, [isDone ? written : output], error && { errorMessage: { message: error } }),
  ];
  if (!isDone || !(reports.metrics || reports.tests)) return events;

  const inputFacets = {
    ...(reports.metrics && {
      dataQualityMetrics: {
        rowCount: rows,
        columnMetrics: { ...eachColumn(metricsOf), spare: { nullCount: Math.round(rows * job.spareNulls) } },
      },
    }),
    ...(reports.tests && { dataQualityAssertions: { assertions } }),
  };
  const time = new Date(end + between(random, 1, 200) * MINUTE).toISOString();
  return [
    ...events,
    runEvent(`check_${table.name}`, [{ name: table.name, inputFacets }], [], { run: run + 1, time }),
  ];
}
