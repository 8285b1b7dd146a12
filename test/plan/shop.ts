import { onTestFinished, vi } from "vitest";
import { runEvent, scanned, WAREHOUSE } from "../support/workspace.js";

export const FILES = {
  "knockon.yml": `namespace: ${WAREHOUSE}
default_database: shop
assets:
  - { match: mart.revenue, owner: finance, tier: critical }
  - { match: mart.digest, owner: marketing, tier: important }
owners:
  finance: { email: finance@example.com }
`,
  "raw.sql": "create table raw.orders (id int, discount int, city text); create table raw.staff (id int)",
  "stg.sql": "create table stg.orders as select * from raw.orders",
  "revenue.sql": "create table mart.revenue as select id, discount * 2 as saved from stg.orders",
  "digest.sql": "create table mart.digest as select r.saved from mart.revenue r join stg.orders o using (id)",
  "cities.sql": "create table mart.cities as select city from raw.orders",
  "people.sql": "create table mart.people as select id from raw.staff",
};

const INPUTS = {
  "raw.orders": [],
  "stg.orders": ["raw.orders"],
  "mart.revenue": ["stg.orders"],
  "mart.digest": ["mart.revenue", "stg.orders"],
  "mart.cities": ["raw.orders"],
  "mart.people": ["raw.staff"],
};

export const shop = (files = {}) => scanned({ ...FILES, ...files });

const TODAY = Math.floor(Date.now() / 86_400_000);

/** Day 0 is tomorrow, the first day after any plan that a test makes. */
export function at(day: number, hour: number) {
  const days = day < 0 ? day : day + 1;
  return new Date(((TODAY + days) * 24 + hour) * 3_600_000).toISOString();
}

/** Stops the clock at this hour of today, because a nightly job falls overdue as the day goes on. */
export function setHour(hour: number) {
  vi.setSystemTime((TODAY * 24 + hour) * 3_600_000);
  onTestFinished(() => vi.useRealTimers());
}

let runs = 0;

/** The run that makes `name` on one day. Each dataset has its own hour, upstream first. */
export function run(name: string, day: number, options = {}) {
  const { reads = INPUTS[name], fails, rows, columns, test, writes = true } = options;
  const { hour = name in INPUTS ? Object.keys(INPUTS).indexOf(name) + 1 : 7 } = options;
  const field = (text) => ({ name: text.split(":")[0], type: text.split(":")[1] });
  const facets = {
    ...(columns && { schema: { fields: columns.split(" ").map(field) } }),
    ...(rows !== undefined && { outputStatistics: { rowCount: rows } }),
    ...(test !== undefined && {
      dataQualityAssertions: { assertions: [{ assertion: "sane", success: test }] },
    }),
  };
  const inputs = reads.map((input) => `shop.${input}`);
  return runEvent(name, inputs, writes ? [{ name: `shop.${name}`, facets }] : [], {
    run: ++runs,
    type: fails === undefined ? "COMPLETE" : "FAIL",
    time: at(day, hour),
    facets: fails ? { errorMessage: { message: fails, programmingLanguage: "SQL" } } : {},
  });
}

/** Good runs of everything on each of the last days. */
export function past(days: number) {
  return Array.from({ length: days }, (_, index) =>
    Object.keys(INPUTS).map((name) => run(name, index - days, { rows: 1000 + 10 * index })),
  ).flat();
}

/** Sends events once they have happened, since a time in the future is not believed. Then it puts the clock back. */
export async function deliver(knockon, events) {
  const stopped = vi.getMockedSystemTime();
  vi.setSystemTime(Math.max(Date.now(), ...events.map(({ eventTime }) => Date.parse(eventTime))));
  try {
    return await knockon.ingest(events);
  } finally {
    if (stopped) vi.setSystemTime(stopped);
    else vi.useRealTimers();
  }
}
