import type { Assertion, Freshness, Measures } from "../../model/run.js";
import { type JsonObject, numberOf, objectOf, objectsOf, present, textOf, textsOf } from "../files/json.js";
import { facetIn, oneOf, timeOf } from "./fields.js";

const COMPARISONS = new Map<unknown, string>([
  ["EQUAL", "="],
  ["GREATER_THAN", ">"],
  ["GREATER_EQUAL_THAN", ">="],
  ["LESS_THAN", "<"],
  ["LESS_EQUAL_THAN", "<="],
]);

function plain(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

/** Each part of the dataset that a subset condition names. */
function partsOf(condition: JsonObject): string[] {
  const [left, right] = [objectOf(condition.left), objectOf(condition.right)];
  switch (textOf(condition.type)?.toLowerCase()) {
    case "partition":
      return objectsOf(condition.partitions).flatMap(({ dimensions, identifier }) => {
        const pairs = Object.entries(objectOf(dimensions)).map(([key, value]) => `${key}=${plain(value)}`);
        return textsOf(pairs.join("/") || identifier);
      });
    case "location":
      return textsOf(condition.locations);
    case "compare": {
      const comparison = COMPARISONS.get(condition.comparison) ?? ` ${plain(condition.comparison)} `;
      return [[left, right].map((side) => plain(side.field ?? side.value)).join(comparison)];
    }
    case "binary": {
      const sides = [partsOf(left), partsOf(right)];
      if (oneOf(["OR"], condition.operator)) return sides.flat();
      const texts = sides.map((parts) => (parts.length > 1 ? `(${parts.join(" OR ")})` : parts[0]));
      return [textsOf(texts).join(` ${plain(condition.operator)} `)];
    }
    default:
      return [];
  }
}

/** Reads an entry of `dataQualityAssertions`, or of the `test` run facet. */
export function assertionOf(json: JsonObject): Assertion {
  const stated = oneOf(["pass", "warn", "fail", "error", "skip"], json.status);
  const outcome = stated ?? (typeof json.success === "boolean" ? (json.success ? "pass" : "fail") : "error");
  const isWarning = outcome === "fail" && oneOf(["warn", "warning"], json.severity) !== undefined;
  const expectation =
    json.actual === undefined ? undefined : `Expected ${plain(json.expected)}, found ${plain(json.actual)}.`;
  return {
    name: textOf(json.name) ?? textOf(json.assertion) ?? "assertion",
    status: isWarning ? "warn" : outcome,
    ...present({
      column: textOf(json.column),
      failures: numberOf(json.failures),
      message: textOf(json.message) ?? (outcome === "pass" ? undefined : expectation),
    }),
  };
}

function freshnessOf(json: JsonObject): Freshness {
  return {
    status: oneOf(["pass", "warn", "error"], json.status) ?? "unknown",
    ...present({
      loadedAt: timeOf(json.loadedAt),
      warnAfterSeconds: numberOf(json.warnAfterSeconds),
      errorAfterSeconds: numberOf(json.errorAfterSeconds),
    }),
  };
}

/** `ofRun` is the dataset's `inputFacets` or `outputFacets`. Producers put the same facets there, in `facets`, or in both. */
export function readMeasures(facets: JsonObject, ofRun: JsonObject): Measures | undefined {
  const either = (key: string): JsonObject | undefined => facetIn(ofRun, key) ?? facetIn(facets, key);
  const version = either("version") ?? either("datasetVersion");
  const subset = either("subset");
  const statistics = either("outputStatistics") ?? either("inputStatistics");
  const quality = either("dataQualityMetrics");
  const assertions = either("dataQualityAssertions");
  const freshness = either("knockon_freshness");
  if (!(version || subset || statistics || quality || assertions || freshness)) return undefined;

  const metrics = quality && Object.entries(quality).filter(([key]) => !key.startsWith("_"));
  return present({
    version: textOf(version?.datasetVersion) ?? numberOf(version?.datasetVersion)?.toString(),
    partitions: partsOf(objectOf(subset?.inputCondition ?? subset?.outputCondition)),
    rows: numberOf(statistics?.rowCount),
    bytes: numberOf(statistics?.size),
    files: numberOf(statistics?.fileCount),
    metrics: metrics && Object.fromEntries(metrics),
    assertions: objectsOf(assertions?.assertions).map(assertionOf),
    freshness: freshness && freshnessOf(freshness),
  });
}
