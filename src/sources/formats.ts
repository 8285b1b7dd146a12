import { configFormat } from "./config/format.js";
import { dbtFormat } from "./dbt/format.js";
import type { Format } from "./format.js";
import { odcsFormat } from "./odcs/format.js";
import { openLineageFormat } from "./openlineage/format.js";
import { sqlFormat } from "./sql/format.js";

/** Everything that `scan` reads. The first that recognises a file takes it. */
export const FORMATS: readonly Format[] = [configFormat, dbtFormat, odcsFormat, openLineageFormat, sqlFormat];
