import { setTimeout as sleep } from "node:timers/promises";
import type { Knockon } from "../../src/index.js";
import { median, milliseconds, percentile, report, timed } from "../measure.js";
import { runOf } from "./build.js";
import { type Baseline, POSITIONS } from "./edges.js";
import { randomFrom, type Table } from "./estate.js";
import type { Question } from "./questions.js";

export const PAGE = 50;
const SAMPLES = Number(process.env.SCALE_SAMPLES ?? 200);
/** The estate makes about one run a second. */
const EVENTS_A_SECOND = [10, 100];

export async function compareImpact(
  knockon: Knockon,
  tables: readonly Table[],
  baseline: Baseline,
  questions: readonly Question[],
): Promise<void> {
  const impact = ({ asset }: Question, change: "values" | "drop" = "values") =>
    knockon.impact(asset, { change, limit: PAGE });
  const firsts: number[] = [];
  for (const question of questions) firsts.push(await timed(() => impact(question)));
  const consumers: number[] = [];
  for (const { asset, node } of questions) {
    const own = Math.floor(node / POSITIONS);
    const theirs = (await baseline.nodes(node)).filter((each) => Math.floor(each / POSITIONS) !== own).length;
    const { affected } = await knockon.impact(asset);
    const ours = affected.reduce(
      (sum, { dataset, columns, rows }) =>
        sum + (dataset === tables[own]?.name ? 0 : columns.length + Number(rows)),
      0,
    );
    if (ours !== theirs)
      throw new Error(`${asset} reaches ${ours} columns here, and ${theirs} in PostgreSQL.`);
    consumers.push(affected.length);
  }
  const reach = median(questions.map((question) => question.reach));
  console.log(
    `  ${questions.length} questions that reach about ${reach} columns of ${median(consumers)} datasets`,
  );

  /** Each question in turn, after a few rounds that are not counted. The contenders take turns too. */
  const sample = async (...contenders: ((question: Question) => Promise<unknown>)[]): Promise<number[][]> => {
    const times = contenders.map((): number[] => []);
    for (let round = -3; round * questions.length < SAMPLES; round++) {
      for (const [index, contender] of contenders.entries()) {
        for (const question of questions) {
          const time = await timed(() => contender(question));
          if (round >= 0) times[index]?.push(time);
        }
      }
    }
    return times;
  };
  const [ours = [], listed = [], counted = []] = await sample(
    impact,
    ({ node }) => baseline.nodes(node),
    ({ node }) => baseline.count(node),
  );
  const spread = (times: number[]): string =>
    `${median(times).toFixed(1)} / ${milliseconds(percentile(times, 0.99))}`;
  const ratio = (theirs: number[], times: number[]): string => (median(theirs) / median(times)).toFixed(1);
  report("PostgreSQL lists the columns, p50 / p99", spread(listed));
  report("PostgreSQL only counts them", spread(counted));
  report(
    "ranked impact, idle",
    spread(ours),
    `${ratio(listed, ours)} times as fast (aim: 15), ${ratio(counted, ours)} times the count`,
  );
  for (const rate of EVENTS_A_SECOND) {
    const [busy = []] = await duringIntake(knockon, tables, rate, () => sample(impact));
    report(
      `ranked impact, during ${rate} events a second`,
      spread(busy),
      `${ratio(listed, busy)} times as fast as idle PostgreSQL (aim: 8)`,
    );
  }
  const [drops = []] = await sample((question) => impact(question, "drop"));
  report("a drop, which also blocks all downstream tables", spread(drops));
  report(
    "the first time that each was asked, p50",
    milliseconds(median(firsts)),
    `${ratio(firsts, ours)} times its warm cost (aim: 2); the very first: ${milliseconds(firsts[0] ?? 0)}`,
  );
}

/** Runs of jobs from all over the estate, each on a day that no earlier benchmark has used. */
export function newRuns(tables: readonly Table[]): () => object {
  const random = randomFrom(Date.now() % 2 ** 31);
  return () => runOf(tables, random(tables.length), 10 + random(1e6) / 1e5);
}

async function duringIntake<Result>(
  knockon: Knockon,
  tables: readonly Table[],
  rate: number,
  work: () => Promise<Result>,
): Promise<Result> {
  const nextRun = newRuns(tables);
  const start = performance.now();
  let isDone = false;
  const feed = async (): Promise<void> => {
    for (let sent = 0; !isDone; await sleep(1000 / rate)) {
      const due = Math.floor(((performance.now() - start) / 1000) * rate) - sent;
      sent += due;
      if (due > 0) await knockon.ingest(Array.from({ length: due }, nextRun));
    }
  };
  const feeding = feed();
  return work().finally(() => {
    isDone = true;
    return feeding;
  });
}
