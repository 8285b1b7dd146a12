import type { Observation } from "../model/observation.js";
import { redactSql } from "./sql.js";

/** The observation as it may be stored or sent to a server. Redacting it again changes nothing. */
export function redactObservation(observation: Observation): Observation {
  if (observation.type !== "job" || !observation.sql) return observation;
  const { sql } = observation;
  const text = redactSql(sql.text, sql.dialect);
  return text === sql.text ? observation : { ...observation, sql: { ...sql, text } };
}
