// The estate's query log: analysts who read each domain's marts, day after day.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scan } from "../../src/app/scan.js";
import type { Store } from "../../src/store/store.js";
import { DAY, FIRST_RUN, NAMESPACE, randomFrom, type Table } from "./estate.js";

export const QUERIES_PER_DOMAIN = 200;
export const RUNS_PER_QUERY = 10;
const ANALYSTS = 400;

export async function scanLog(store: Store, domain: readonly Table[], folder: string): Promise<void> {
  const { index = 0, domain: name = "" } = domain[0] ?? {};
  const random = randomFrom(index);
  const marts = domain.filter((table) => table.name.startsWith("dw.marts."));
  const rows = ["query_id,query_text,user_name,start_time"];
  for (let query = 0; query < QUERIES_PER_DOMAIN; query++) {
    const { name: table, columns = [] } = marts[random(1 + random(marts.length))] ?? {};
    const [key, measure, filter] = [0, 1, 2].map(() => columns[random(columns.length)]);
    const analyst = random(1 + random(ANALYSTS));
    for (let run = 0; run < RUNS_PER_QUERY; run++) {
      const sql = `select ${key}, sum(${measure}) as m${query} from ${table} where ${filter} > ${run} group by 1`;
      const time = new Date(FIRST_RUN + run * DAY + query * 1000).toISOString();
      rows.push(`${name}-${query}-${run},"${sql}",analyst_${analyst},${time}`);
    }
  }
  const file = `queries-${name}.csv`;
  const sources = [{ path: file, dialect: "postgres", namespace: NAMESPACE }];
  writeFileSync(join(folder, file), rows.join("\n"));
  writeFileSync(join(folder, "knockon.yml"), JSON.stringify({ sources }));
  await scan(store, [file], { cwd: folder });
}
