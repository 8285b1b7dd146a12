#!/usr/bin/env node
import { CommanderError } from "commander";
import { KnockonError } from "../model/errors.js";
import { onMigrationProgress } from "../model/migration-progress.js";
import { migrationMeter, warn } from "./output.js";
import { buildProgram } from "./program.js";

const COULD_NOT_BE_DONE = 2;

function report(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : COULD_NOT_BE_DONE;
    return;
  }
  process.exitCode = COULD_NOT_BE_DONE;
  if (error instanceof KnockonError) warn(`knockon: ${error.message}`);
  else {
    const message = error instanceof Error ? error.message : String(error);
    warn(`knockon: unexpected failure: ${message}. Set KNOCKON_DEBUG=1 to see where, and please report it.`);
  }
  if (process.env.KNOCKON_DEBUG) console.error(error);
}

// Node would exit with 1, which means that a check blocked.
process.on("uncaughtException", (error) => {
  report(error);
  process.exit();
});

onMigrationProgress(migrationMeter());

// The process ends by itself: `process.exit` would cut off output that a pipe has not taken yet.
await buildProgram().parseAsync().catch(report);
