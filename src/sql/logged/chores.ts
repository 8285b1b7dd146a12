import type { DialectName } from "../../model/platform.js";

/** Spark's server describes each catalog request of a JDBC or ODBC driver in words. */
const DRIVER_REQUESTS =
  /^listing (?:catalogs|databases|schemas|tables|table types|columns|functions|type info)\b/i;

const CHORES: Partial<Record<DialectName, RegExp>> = {
  redshift:
    /^(?:padb_fetch_sample\s*:|small table \w+\s*:|undoing \S+ transactions\b|(?:vacuum|analyze compression)\b(?!.*;\s*\S)|copy analyze\s+(?!from\b|\())/is,
  databricks: DRIVER_REQUESTS,
  spark: DRIVER_REQUESTS,
  // Looking at an earlier result reads nothing that its own query did not.
  snowflake:
    /^(?:execute\s+streamlit\b|select\b(?:(?!\bfrom\b).)*\bfrom\s+table\s*\(\s*result_scan\b(?!.*\b(?:from|join)\b|.*;\s*\S))/is,
};

/** What a warehouse or its drivers log of their own work. It looks like broken SQL, and uses no table. */
export function isChore(text: string, dialect: DialectName): boolean {
  return CHORES[dialect]?.test(text.trimStart()) ?? false;
}
