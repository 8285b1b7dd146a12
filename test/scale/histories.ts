import fc from "fast-check";
import { ingest } from "../../src/app/ingest.js";
import { retire } from "../../src/app/retire.js";
import { day, event, table } from "../store/events.js";
import { scanTexts } from "../store/support.js";

// Few names, so that scans, events, aliases and retirements keep meeting each other.
const name = fc.constantFrom("a", "b", "c", "d", "public.a", "raw.b", "mart.b");
const job = fc.constantFrom("load", "build", "tidy");
const namespace = fc.constantFrom("postgres", "postgres", "postgres", "snowflake");

const statement = fc
  .tuple(name, name, name, fc.nat(12))
  .map(
    ([one, two, three, form]) =>
      [
        `create table ${one} (x int, y int)`,
        `create table ${one} ("X" int, email text)`,
        `create view ${one} as select * from ${two}`,
        `create view ${one} as select * from ${two} union all select * from ${three}`,
        `create table ${one} as select p.x, count(*) as y from ${two} p join ${three} q on p.y = q.y group by 1`,
        `create view ${one} as\nselect x, email from ${two} p, ${three} q`,
        `create view ${one} as select (x).f as x, md5(email) as email, y from ${two} where y > 0`,
        `create view ${one} as with unused as (select y from ${three}) select x from ${two}`,
        `insert into ${one} select * from ${two}`,
        `insert into ${one} (x) select y from ${two}`,
        `alter table ${one} add column v int`,
        `drop table ${one}`,
        `create view ${one} as selec x frm ${two} (`,
      ][form],
  );

const file = fc.constantFrom("m/V1__a", "m/V2__b", "p", "q", "r");
const scan = fc.dictionary(file, fc.option(statement, { freq: 8 }), {
  minKeys: 1,
  maxKeys: 4,
  noNullPrototype: true,
});

const alias = fc.tuple(name, name, namespace).map(([one, two, other]) => ({
  type: "alias",
  names: [
    { namespace: "postgres", name: one },
    { namespace: other, name: two },
  ],
}));
const profile = fc.tuple(name, fc.constantFrom("critical", "important")).map(([one, tier]) => ({
  ...{ type: "dataset", dataset: { namespace: "postgres", name: one }, tier, labels: ["nick"] },
  ...{ owners: [tier], documentedColumns: [{ name: "email", tags: ["pii"] }] },
}));
const rule = name.map((match) => ({ type: "rule", match, owners: ["finance"], tags: ["ruled"] }));
const config = fc.array(fc.oneof(alias, profile, rule), { maxLength: 2 }).map((all) => ({ config: all }));

const run = fc
  .record({
    type: fc.constantFrom("COMPLETE", "COMPLETE", "COMPLETE", "START", "FAIL"),
    ...{ job, namespace, date: fc.integer({ min: 1, max: 4 }), hour: fc.constantFrom("08:00", "09:00") },
    ...{ inputs: fc.uniqueArray(name, { maxLength: 2 }), output: name, form: fc.nat(7), other: name },
  })
  .map(({ type, job, namespace, date, hour, inputs, output, form, other }) => {
    const facets = [
      { lifecycle: "DROP" },
      { lifecycle: "OVERWRITE", columns: "x y" },
      { columns: "X email" },
      { from: { x: `${inputs[0] ?? other}.y` } },
      { symlink: { namespace: "postgres", name: other } },
    ][form];
    const sql = form === 5 ? `insert into ${output} select * from ${other}` : undefined;
    const read = inputs.map((input) => table(input, { namespace }));
    return event(type, job, day(date, hour), read, [table(output, { namespace, ...facets })], { sql });
  });

const when = fc.constantFrom(undefined, day(2, "12:00"));

export const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ files: scan }) },
  { weight: 2, arbitrary: fc.record({ files: config }) },
  { weight: 5, arbitrary: fc.record({ events: fc.array(run, { minLength: 1, maxLength: 3 }) }) },
  {
    weight: 1,
    arbitrary: fc.record({ at: when, retiree: job.map((name) => ({ job: { namespace: "jobs", name } })) }),
  },
  {
    weight: 1,
    arbitrary: fc.record({
      at: when,
      retiree: name.map((name) => ({ dataset: { namespace: "postgres", name, aliases: [] } })),
    }),
  },
);

export function take(store, { files, events, retiree, at }) {
  if (files) return scanTexts(store, files);
  return events ? ingest(store, events) : retire(store, retiree, at);
}
