// Usage: run-javascript.mjs knockon|polyglot WORKLOAD.json SECONDS. Prints the time of each pass.
import { readFileSync } from "node:fs";

const [tool, workload, seconds] = process.argv.slice(2);
const queries = JSON.parse(readFileSync(workload, "utf8"));

async function knockon() {
  const { analyzeSql } = await import("../../dist/index.js");
  return queries.map(({ sql, dialect, schema }) => async () => {
    const { gaps } = await analyzeSql(sql, { dialect, schema });
    return !gaps.some((gap) => gap.code === "syntax");
  });
}

async function polyglot() {
  const { openLineageColumnLineage } = await import("@polyglot-sql/sdk");
  return queries.map(({ sql, dialect, schema }) => {
    const tables = Object.entries(schema).map(([name, columns]) => ({
      name: name.split(".").at(-1),
      schema: name.split(".").at(-2),
      columns: Object.entries(columns).map(([column, type]) => ({ name: column, type })),
    }));
    const options = {
      dialect: dialect.replace("postgres", "postgresql"),
      producer: "bench",
      datasetNamespace: "bench",
      outputDataset: { namespace: "bench", name: "result" },
      schema: { tables },
    };
    return () => openLineageColumnLineage(sql, options).success;
  });
}

const tasks = await { knockon, polyglot }[tool]();
const passes = [];
let answered = 0;
const end = performance.now() + Number(seconds) * 1000;
do {
  answered = 0;
  const start = performance.now();
  for (const task of tasks) if (await task()) answered++;
  passes.push(performance.now() - start);
} while (performance.now() < end);
console.log(JSON.stringify({ passes, answered }));
