import { columnsFormat } from "./columns/format.js";
import { configFormat } from "./config/format.js";
import { dbtFormat } from "./dbt/format.js";
import type { Format } from "./format.js";
import { logFormat } from "./logs/format.js";
import { lookmlFormat } from "./lookml/format.js";
import { metabaseFormat } from "./metabase/format.js";
import { odcsFormat } from "./odcs/format.js";
import { openLineageFormat } from "./openlineage/format.js";
import { powerBiFormat } from "./powerbi/format.js";
import { sqlFormat } from "./sql/format.js";
import { tableauFormat } from "./tableau/format.js";

/** Everything that `scan` reads. The first that recognises a file takes it. */
export const FORMATS: readonly Format[] = [
  configFormat,
  dbtFormat,
  lookmlFormat,
  tableauFormat,
  powerBiFormat,
  odcsFormat,
  openLineageFormat,
  metabaseFormat,
  sqlFormat,
  columnsFormat,
  logFormat,
];
