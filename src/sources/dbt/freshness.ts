import { parseDuration } from "../../model/duration.js";
import { type JsonObject, objectOf, textOf } from "../files/json.js";
import type { DbtNode } from "./project.js";

/** Of dbt's `{count, period}`. */
export function secondsIn(limit: unknown): number | undefined {
  const { count, period } = objectOf(limit);
  return parseDuration(`${count} ${period}`);
}

/** A source is late when dbt would fail it, or, if it never would, when dbt would warn. */
export function promisedFreshness({ type, json, config }: DbtNode, meta: JsonObject): number | undefined {
  const limits = type === "source" ? [json.freshness, config.freshness].map(objectOf) : [];
  const stated = ["error_after", "warn_after"].flatMap((key) => limits.map((each) => secondsIn(each[key])));
  return parseDuration(textOf(meta.freshness) ?? "") ?? stated.find(Boolean);
}
