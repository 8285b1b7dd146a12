/** Projects in which one piece of code bears on another in many ways besides a plain read, and edits to them. */
import { runEvent } from "../support/workspace.js";
import type { Random } from "../truth/random.js";
import type { Files } from "./edits.js";

interface Project {
  readonly files: Files;
  readonly tables: readonly string[];
  readonly dialect: string;
}

const COLUMNS = "id, email, amount";
const DEFINITION = "(id int primary key, email text, amount int)";
const lastPart = (name: string) => name.replace(/.*\./, "");

/** Each makes the table `t` from `a` and `b`. */
// biome-ignore format: one form to a row
const MODELS: ((t: string, a: string, b: string) => string)[] = [
  (t, a) => `create table ${t} as select ${COLUMNS} from ${a} where amount > 1;`,
  (t, a) => `create table ${t} as select id, md5(email) as email, amount + 1 as amount from ${a};`,
  (t, a) => `create view ${t} as select * from ${a};`,
  (t, a, b) => `create table ${t} as select x.id, y.email, x.amount + 1 as amount from ${a} x join ${b} y on x.id = y.id;`,
  (t, a, b) => `create view ${t} as select * from ${a} union all select * from ${b};`,
  (t, a, b) => `create table ${t} as with ${lastPart(b)} as (select * from ${a}) select ${COLUMNS} from ${lastPart(b)};`,
  (t, a) => `create table ${t} as with ${lastPart(a)} as (select * from ${lastPart(a)}) select ${COLUMNS} from ${lastPart(a)};`,
  (t, a) => `create table ${t} ${DEFINITION};\ninsert into ${t} select * from ${a} where amount > 1;`,
  (t, a) => `create temp table step as select ${COLUMNS} from ${a};\ncreate table ${t} as select * from step where amount > 1;`,
  (t, a) => `create table ${t} as select id, email, rate(amount + 1) as amount from ${a};`,
  (t, a) => `create table ${t} as select ${COLUMNS} from ${a.slice(0, -1)}* where amount > 1;`,
];

/** Code that makes no table of its own. */
// biome-ignore format: one form to a row
const OTHERS: ((a: string, b: string) => [path: string, text: string])[] = [
  (a, b) => ["load.sql", `insert into ${a} (${COLUMNS}) select ${COLUMNS} from ${b} where amount > 1;`],
  (a, b) => ["update.sql", `update ${a} x set amount = y.amount + 1 from ${b} y where x.id = y.id;`],
  (a, b) => [`${lastPart(a)}.sql`, `select ${COLUMNS} from ${b} where amount > 1;`],
  (a) => ["bare.sql", `select id, extra from ${lastPart(a)};`],
  (a) => ["namesake.sql", `create table other.${lastPart(a)} ${DEFINITION};`],
  (a) => ["view.sql", `select id from s.v_${lastPart(a)};`],
  (a) => ["rate.sql", `create function rate(x int) returns int as $$ select max(amount) + 1 from ${a} $$ language sql;`],
  (a, b) => ["fill.sql", `create procedure fill() as $$ begin insert into ${a} select * from ${b}; end $$ language plpgsql;`],
  () => ["call.sql", "call fill();"],
  (a) => ["dynamic.sql", `do $$ begin execute 'select email from ${a.slice(0, -1)}' || current_user; end $$;`],
  (a, b) => ["broken.sql", `frobnicate ${a} into ${b};`],
  (a) => ["template.sql", `create table s.templated as select ${COLUMNS} from {{ schema }}.${lastPart(a)};`],
  (a) => ["export.sql", `copy (select * from ${a}) to '/out/${lastPart(a)}.csv';`],
  (a) => ["index.sql", `create unique index on ${a} (email);`],
  (a) => ["V2__migration.sql", `alter table ${a} add column extra int;`],
  (a) => ["job.py", `run("select email from ${a} where amount > 1")`],
];

function generateActivity(random: Random, tables: readonly string[]): Files {
  const any = (index: number) => (random.chance(0.3) ? `s.outside_${index % 2}` : random.pick(tables));
  const named = (name: string) => ({ namespace: "postgres", name });
  const events = random.times(1, 5, (run) =>
    runEvent(`job_${run % 4}`, [named(any(run))], [named(any(run + 1))], {
      run,
      type: random.chance(0.8) ? "COMPLETE" : "FAIL",
      time: `2024-05-0${run + 1}T06:00:00Z`,
    }),
  );
  const queries = random.times(1, 5, (index) =>
    random.pick([
      `select email from ${any(index)}`,
      `select * from ${lastPart(any(index))}`,
      `insert into ${any(index)} select * from ${any(index + 1)}`,
      `create table s.outside_${index % 2} as select * from ${any(index)}`,
      "call unknown()",
    ]),
  );
  const rows = queries.flatMap((text, index) =>
    [1, 3].map((day) => `${index}${day},${text},ann,2024-05-0${day}T06:00:00Z`),
  );
  return {
    "events.jsonl": events.map((event) => JSON.stringify(event)).join("\n"),
    "queries.csv": ["query_id,query_text,user_name,start_time", ...rows].join("\n"),
  };
}

export function generateProject(random: Random): Project {
  const dialect = random.chance(0.85) ? "postgres" : "bigquery";
  const tables = ["raw.ra", "raw.rb", "raw.rc", "raw.undefined_a"];
  const files: Files = {
    "V1__raw.sql": tables
      .slice(0, 3)
      .map((name) => `create table ${name} ${DEFINITION};`)
      .join("\n"),
  };
  for (let index = 0; index < 8; index++) {
    const name = `s.${"tuvw"[index % 4]}${index}`;
    const forms = dialect === "bigquery" ? [...MODELS, ...MODELS.slice(-1)] : MODELS.slice(0, -1);
    const text = random.pick(forms)(name, random.pick(tables), random.pick(tables));
    files[`models/${lastPart(name)}.sql`] = text.replace(/\w+\.\w+\*/, "`$&`");
    tables.push(name);
  }
  const pick = () => random.pick(tables);
  for (const make of random.some(OTHERS, 0, 4)) {
    const [path, text] = make(pick(), pick());
    files[path] = text;
  }
  files["knockon.yml"] = [
    `dialect: ${dialect}`,
    `assets: [{ match: ${pick()}, owner: finance, tier: critical }]`,
    `classifications: [{ match: "raw.*", columns: ["*mail"], label: pii }]`,
    `consumers: [{ name: board, kind: dashboard, reads: [${pick()}.amount] }]`,
    ...(random.chance(0.2) ? [`aliases: [[${pick()}, s.outside_0]]`] : []),
  ].join("\n");
  return {
    files: { ...files, ...(random.chance(0.4) && generateActivity(random, tables)) },
    tables,
    dialect,
  };
}

// biome-ignore format: one slip to a row
const SLIPS: [RegExp, string][] = [
  [/> 1/, "> 2"],
  [/\+ 1/, "+ 2"],
  [/, email(?: text)?/, ""],
  [/\bemail\b/, "mail"],
  [/md5\(email\)/, "email"],
  [/amount int/, "amount text"],
  [/amount int/, "amount int not null"],
  [/select id/, "select 1 as extra, id"],
  [/select id/, "select extra, id"],
  [/(?<=create (?:table|view) )\w+\.\w+/, "s.renamed"],
  [/select/, "selct"],
  [/^/, "-- Why.\n"],
];

export function editProject(random: Random, { files, tables }: Project): Files {
  const after = { ...files };
  const pick = () => random.pick(tables);
  for (let edits = random.int(1, 2); edits > 0; edits--) {
    const path = random.pick(Object.keys(after).filter((each) => /\.(sql|py)$/.test(each)));
    const kind = random.int(1, 12);
    if (kind === 1) delete after[path];
    else if (kind === 2)
      after["models/new.sql"] = random.pick(MODELS.slice(0, -1))("s.fresh", pick(), pick());
    else if (kind === 3) Object.assign(after, Object.fromEntries([random.pick(OTHERS)(pick(), pick())]));
    else if (kind === 4) after[path] = after[path].replace(/(?<=from )\w+\.\w+/, pick());
    else if (kind === 5)
      after["V3__new.sql"] = random.pick([
        `alter table ${pick()} drop column email;`,
        `drop table ${pick()} cascade;`,
        `truncate ${pick()};`,
        `alter table ${pick()} rename to renamed;`,
      ]);
    else
      after[path] = after[path].replace(...random.pick(SLIPS.filter(([found]) => found.test(after[path]))));
  }
  return after;
}
