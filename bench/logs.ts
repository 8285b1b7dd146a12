import { execFileSync } from "node:child_process";
import { closeSync, openSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { CLI, inScratchFolder, report } from "./measure.js";

const ROWS = Number(process.env.LOG_ROWS ?? 1_000_000);
const SHAPES = 2000;
const USERS = 50;
const DAYS = 90;
const HEADER =
  "QUERY_ID,QUERY_TEXT,DATABASE_NAME,SCHEMA_NAME,QUERY_TYPE,SESSION_ID,USER_NAME,ROLE_NAME,EXECUTION_STATUS,START_TIME\n";
const ONLY_PARSE = `
  const { parse } = require(${JSON.stringify(join(import.meta.dirname, "../node_modules/csv-parse/dist/cjs/index.cjs"))});
  require("node:fs").createReadStream(process.argv[1]).pipe(parse()).resume();`;
const TELL_USAGE = `data:text/javascript,process.on("exit", () => {
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  console.log(JSON.stringify({ megabytes: maxRSS / 1024, cpu: (userCPUTime + systemCPUTime) / 1e6 }));
})`;

/** A tenth of the shapes rebuild a table, a tenth add to one, and the others only read. */
function query(shape: number, row: number): string {
  const [table, day] = [Math.floor(shape / 10), `2025-01-${10 + (row % 19)}`];
  if (shape % 10 === 0) {
    return `create or replace table mart.t${table} as\nselect o.id, o.amount * ${row % 7} as total, o.day, c.region\nfrom raw.orders${table % 40} o join raw.customers c on c.id = o.customer_id\nwhere o.day >= '${day}'`;
  }
  if (shape % 10 === 1) {
    return `insert into mart.daily${table} (day, total) select day, sum(total) from mart.t${table} where day = '${day}' group by 1`;
  }
  return `-- request ${row}\nselect t.region, sum(t.total) as "m${shape}"\nfrom mart.t${table} t join raw.customers c on c.id = t.id\nwhere c.email = 'person${row}@example.com' and t.id in (${row}, ${row + 1}) and t.day > '${day}'\ngroup by 1 limit ${10 + (row % 90)}`;
}

/** Its rows are in no order of time. */
export function writeLog(path: string, rows: number): void {
  const file = openSync(path, "w");
  let text = HEADER;
  for (let row = 0; row < rows; row++) {
    const scattered = (row * 7919) % rows;
    const time = new Date(Date.UTC(2025, 0, 1) + Math.floor((scattered / rows) * DAYS * 86_400_000));
    const sql = query(row % SHAPES, row).replaceAll('"', '""');
    const user = `USER_${Math.floor(row / SHAPES + row) % USERS}`;
    text += `01b2-${row.toString(16).padStart(12, "0")},"${sql}",DB,PUBLIC,SELECT,${scattered >> 4},${user},ANALYST,SUCCESS,${time.toISOString()}\n`;
    if (text.length < 1 << 20 && row < rows - 1) continue;
    writeSync(file, text);
    text = "";
  }
  closeSync(file);
}

function measure(
  cwd: string,
  ...parameters: string[]
): { seconds: number; cpu: number; megabytes: number; output: string } {
  const start = performance.now();
  const output = execFileSync(process.execPath, ["--import", TELL_USAGE, ...parameters], {
    ...{ cwd, encoding: "utf8", maxBuffer: 1 << 28 },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const last = output.lastIndexOf('{"megabytes"');
  return {
    seconds: (performance.now() - start) / 1000,
    ...JSON.parse(output.slice(last)),
    output: output.slice(0, last),
  };
}

export async function run(): Promise<void> {
  await inScratchFolder((folder) => {
    const scan = (rows: number, db: string): ReturnType<typeof measure> => {
      const measured = measure(folder, CLI, "scan", `${rows}.csv`, "--db", db, "--json");
      const { accepted, shapes } = JSON.parse(measured.output).queries;
      if (accepted !== rows || shapes !== SHAPES)
        throw new Error(`The scan took ${accepted} rows of ${shapes} shapes.`);
      return measured;
    };
    for (const rows of [ROWS / 10, ROWS]) writeLog(join(folder, `${rows}.csv`), rows);
    const floor = measure(folder, "-e", ONLY_PARSE, `${ROWS}.csv`);
    const [tenth, whole, again] = [
      scan(ROWS / 10, "tenth.db"),
      scan(ROWS, "whole.db"),
      scan(ROWS, "whole.db"),
    ];
    const time = ({ seconds }: typeof floor): string => `${seconds.toFixed(1)} s`;
    const ratio = (one: typeof floor, other: typeof floor): string =>
      `${(one.seconds / other.seconds).toFixed(2)} times (CPU ${(one.cpu / other.cpu).toFixed(2)})`;
    const size = (file: string): string => `${Math.round(statSync(join(folder, file)).size / 2 ** 20)} MB`;
    report(`${ROWS} rows, ${size(`${ROWS}.csv`)}: only parse with csv-parse`, time(floor));
    report(`scan them, in ${SHAPES} shapes`, time(whole), `${ratio(whole, floor)} that (aim: under 3)`);
    report("its peak memory", `${Math.round(whole.megabytes)} MB`, "(aim: under 500)");
    report(
      "scan a tenth of the rows",
      time(tenth),
      `the whole takes ${ratio(whole, tenth)} that (aim: at most 10)`,
    );
    report("scan them all again", time(again), `${ratio(again, floor)} only parsing`);
    report("the store", size("whole.db"));
  });
}
