// Pieces of SQL about when a claim was made. `fact` is a column, and `at` a number or the time of a `Snapshot`.

type Time = number | "@at";

type Kind = "seen" | "confirmed";

function sightings(fact: string, kind: Kind, at: Time): string {
  return `sightings g where g.fact_id = ${fact} and g.confirmed = ${kind === "confirmed" ? 1 : 0} and g.at <= ${at}`;
}

/** When the claim was last made, or last made by a run that succeeded. Null if never. */
export function lastSighting(fact: string, kind: Kind, at: Time): string {
  return `(select max(g.at) from ${sightings(fact, kind, at)})`;
}

/** The key of that run, or the id of the job or dataset event. */
export function lastWitness(fact: string, kind: Kind): string {
  return `(select g.witness from ${sightings(fact, kind, "@at")} order by g.at desc, g.witness desc limit 1)`;
}

/** The parent of the last run to succeed with it, which may have been pruned. */
export function lastParent(fact: string): string {
  const parentIn = (table: string): string =>
    `(select parent_id from ${table} where id = ${lastWitness(fact, "confirmed")})`;
  return `coalesce(${parentIn("runs")}, ${parentIn("pruned_runs")})`;
}

export function firstSighting(fact: string): string {
  return `(select min(g.at) from sightings g where g.fact_id = ${fact} and g.confirmed = 0)`;
}

/**
 * Whether a row with a validity holds at a time. A document's row says so itself. A claim's is valid from 0,
 * and holds once a run has made the claim.
 */
export function holds(row: string, at: Time): string {
  return `${isValid(row, at)} and (${row}.valid_from > 0 or ${firstSighting(`${row}.fact_id`)} <= ${at})`;
}

/** As `holds`, for a query that takes a claim's last sighting and so finds out whether a run has made it. */
export function isValid(row: string, at: Time): string {
  return `${row}.valid_from <= ${at} and ${row}.valid_to > ${at}`;
}
