import type { Contract, ContractColumn, SeenSchema } from "../../model/contract.js";
import { isSameType } from "../../model/data-types.js";
import { dialectOfNamespace } from "../../model/knowledge/names.js";
import type { PromiseOutcome } from "./types.js";

/** Tools spell one type in many ways, so types are compared by what they hold. The first that matches counts. */
const FAMILIES: readonly (readonly [string, RegExp])[] = [
  ["array", /^(array|list)\b|\[\]$/],
  ["object", /^(struct|record|object|map|row)\b/],
  ["json", /^(jsonb?|variant|super)$/],
  ["integer", /^(u?(tiny|small|medium|big|huge|byte)?int(eger|\d+)?|long|short|(big|small)?serial)\b/],
  ["decimal", /^((big)?(numeric|decimal)|dec|number|money)\b/],
  ["float", /^(float\d*|double|real)\b/],
  ["string", /^(n?(var)?char(acter|2)?|bpchar|(ci|n|long|medium)?text|string|uuid)\b/],
  ["boolean", /^(bool(ean)?|bit)$/],
  ["timestamp", /^(timestamp|datetime)/],
  ["date", /^date$/],
  ["time", /^time/],
];
/** Version 3.0 of ODCS has `date` for every kind of time. */
const LOGICAL_TYPES = new Map([
  ["string", ["string", "json"]],
  ["integer", ["integer"]],
  ["number", ["integer", "decimal", "float"]],
  ["boolean", ["boolean"]],
  ["date", ["date", "timestamp", "time"]],
  ["timestamp", ["timestamp"]],
  ["time", ["time"]],
  ["array", ["array", "json"]],
  ["object", ["object", "json"]],
]);
const ONE_INTEGER_TYPE = /^(snowflake|bigquery|oracle|sqlite)$/;
const SIZE = /\s*\([\d\s,]+\)/;

function familyOf(type: string): string | undefined {
  return FAMILIES.find(([, pattern]) => pattern.test(type.trim().toLowerCase()))?.[0];
}

/** dbt's contracts take no notice of sizes. */
export function comparable(type: string, standard: Contract["standard"]): string {
  return standard === "dbt" ? type.replace(SIZE, "") : type;
}

/** Whether a column of this type keeps the promise. */
export function fitOf(
  { type, logicalType = "" }: ContractColumn,
  actual: string,
  {
    from,
    namespace,
    standard,
  }: Pick<SeenSchema, "from"> & Pick<Contract, "standard"> & { namespace: string },
): PromiseOutcome {
  const promised = comparable(type ?? "", standard);
  if (isSameType(promised, actual)) return "kept";
  const hasOneInteger = ONE_INTEGER_TYPE.test(dialectOfNamespace(namespace) ?? "");
  const isWhole = hasOneInteger && /^(number|numeric|decimal)(\(\d+(, ?0)?\))?$/i.test(actual);
  const [wanted, found] = [familyOf(promised), familyOf(actual)];
  const allowed = wanted ? [wanted] : LOGICAL_TYPES.get(logicalType);
  if (!allowed || !found) return "unknown";
  if (isWhole && allowed.includes("integer")) return "kept";
  if (!allowed.includes(found)) return "broken";
  if (wanted === "integer" && !hasOneInteger)
    return isSameType(promised.replace(SIZE, ""), actual.replace(SIZE, "")) ? "kept" : "broken";
  if (!/^(string|decimal)$/.test(wanted ?? "") || !SIZE.test(promised)) return "kept";
  // Catalogs and events often leave sizes out.
  if (!SIZE.test(actual)) return from === "code" ? "broken" : "kept";
  const sized = (text: string): string => `decimal${SIZE.exec(text)?.[0]}`;
  return isSameType(sized(promised), sized(actual)) ? "kept" : "broken";
}
