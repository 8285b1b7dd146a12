import pg from "pg";
import { startPostgres } from "../support/postgres.js";
import type { Dialect } from "./pipeline.js";

export interface Contents {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly (string | null)[])[];
}

export interface Engine {
  /** Runs a script in a session without temporary tables, and gives the result of its last statement. */
  run(script: string): Promise<Contents>;
  stop(): Promise<void>;
}

const asText = (rows) => rows.map((row) => row.map((value) => (value === null ? null : String(value))));

async function postgres(): Promise<Engine> {
  const server = await startPostgres();
  const client = new pg.Client(await server.createDatabase());
  await client.connect();
  // Tables without statistics look large, and compiling their plans takes far longer than running them.
  await client.query("set jit = off; set max_parallel_workers_per_gather = 0; set synchronous_commit = off");
  return {
    async run(script) {
      const results = await client.query({ text: `discard temp; ${script}`, rowMode: "array" });
      const { fields, rows } = [results].flat().at(-1);
      return { columns: fields.map(({ name }) => name), rows: asText(rows) };
    },
    async stop() {
      await client.end();
      await server.stop();
    },
  };
}

async function duckdb(): Promise<Engine> {
  const { DuckDBInstance } = await import("@duckdb/node-api");
  const instance = await DuckDBInstance.create(":memory:", {
    threads: "1",
    autoinstall_known_extensions: "false",
  });
  return {
    async run(script) {
      const connection = await instance.connect();
      try {
        const result = await connection.runAndReadAll(script);
        return { columns: result.columnNames(), rows: asText(result.getRows()) };
      } finally {
        connection.closeSync();
      }
    },
    stop: async () => instance.closeSync(),
  };
}

export const startEngine = (dialect: Dialect) => ({ postgres, duckdb })[dialect]();
