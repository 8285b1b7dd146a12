export const WAREHOUSE = "postgres://db:5432";
const stamp = {
  producer: "https://example.com/tests",
  schemaURL: "https://openlineage.io/spec/2-0-2/OpenLineage.json",
};

export const day = (number, time = "08:00") => `2025-03-${String(number).padStart(2, "0")}T${time}:00.000Z`;

/** A dataset, with facets from the shorthands given. */
export function table(
  name,
  { namespace = WAREHOUSE, columns, lifecycle, from, symlink, facets, ...rest } = {},
) {
  const inputField = (text) => {
    const dot = text.lastIndexOf(".");
    return { namespace, name: text.slice(0, dot), field: text.slice(dot + 1) };
  };
  const fields = Object.entries(from ?? {}).map(([to, source]) => [
    to,
    { inputFields: [inputField(source)] },
  ]);
  const field = (text) => ({ name: text.split(":")[0], type: text.split(":")[1] });
  const all = {
    ...(columns && { schema: { fields: columns.split(" ").map(field) } }),
    ...(lifecycle && { lifecycleStateChange: { lifecycleStateChange: lifecycle } }),
    ...(from && { columnLineage: { fields: Object.fromEntries(fields) } }),
    ...(symlink && { symlinks: { identifiers: [{ type: "TABLE", ...symlink }] } }),
    ...facets,
  };
  return { namespace, name, facets: all, ...rest };
}

const datasets = (list) => list.map((each) => (typeof each === "string" ? table(each) : each));

export function event(
  eventType,
  job,
  eventTime,
  inputs = [],
  outputs = [],
  { run, sql, parent, facets } = {},
) {
  const parentFacet = parent && {
    parent: { run: { runId: `${parent} run` }, job: { namespace: "jobs", name: parent } },
  };
  return {
    ...stamp,
    eventType,
    eventTime,
    run: { runId: run ?? `${job} ${eventTime.slice(0, 10)}`, facets: { ...parentFacet, ...facets } },
    job: { namespace: "jobs", name: job, facets: sql ? { sql: { query: sql } } : {} },
    inputs: datasets(inputs),
    outputs: datasets(outputs),
  };
}

export const complete = (...rest) => event("COMPLETE", ...rest);
export const datasetEvent = (eventTime, dataset) => ({ ...stamp, eventTime, dataset });

export function jobEvent(...rest) {
  const { run: _run, eventType: _type, ...others } = complete(...rest);
  return others;
}
