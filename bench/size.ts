import { analyzeSql } from "../src/sql/index.js";
import { LARGE_INPUTS } from "../test/support/large-sql.js";
import { report } from "./measure.js";

/** The best round, because one collection or compilation outweighs the smaller inputs. */
async function time(sql: string, dialect: string): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < 7; round++) {
    const start = performance.now();
    await analyzeSql(sql, { dialect });
    times.push(performance.now() - start);
  }
  return Math.min(...times);
}

/** Time that grows with size takes about five times as long on five times the input; quadratic time, 25. */
export async function run(): Promise<void> {
  for (const [name, input] of Object.entries(LARGE_INPUTS)) {
    const dialect = "dialect" in input ? input.dialect : "postgres";
    const full = await time(input.sql(input.size), dialect);
    const fifth = await time(input.sql(input.size / 5), dialect);
    report(`${name} (${input.size})`, `${full.toFixed(0)} ms`, `${(full / fifth).toFixed(1)}x a fifth of it`);
  }
}
