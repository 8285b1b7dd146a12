import type { GraphReader } from "../../graph/reader.js";
import { pathBuilder, refOf, type Trail } from "../../graph/trail.js";
import type { History } from "../../model/history.js";
import { append, compareText } from "../../model/knowledge/collections.js";
import { blindSpots } from "../blind-spots.js";
import type { Context } from "../context.js";
import { pageOf, passes } from "../filters.js";
import { sensitivityOf } from "../privacy/sensitivity.js";
import { summariseStatus } from "../status.js";
import type { Stewards } from "../stewardship.js";
import { summariseUsage, type UsageSummary } from "../usage/summary.js";
import { impactDigest } from "./digest.js";
import type { Fault } from "./faults.js";
import { type Contender, scorer } from "./rank.js";
import { type AffectedReader, readersOf } from "./readers.js";
import type { Affected, Change, Effect, Impact, ImpactFilters, OwnerToTell } from "./types.js";
import { type Consequence, consequencesOf, type Premises } from "./walk.js";
import { writersOf } from "./writers.js";

interface Judged extends Contender {
  readonly evidence: Fault;
  /** How the change reaches its data. */
  readonly dataTrail: Trail | undefined;
  readonly depth: number;
  readonly columns: string[];
  readonly rows: boolean;
  readonly usage?: UsageSummary | undefined;
}

/** Its id is negative, since it is no dataset. */
interface JudgedReader extends Contender, Pick<Judged, "depth" | "columns" | "rows"> {
  readonly found: AffectedReader;
}
type Ranked = (Judged | JudgedReader) & Pick<Affected, "score" | "scoreReasons">;

/** What these changes, made together, do downstream: ranked, with whom to tell and the blind spots. */
export async function impactOf(
  { reader, stewards, history }: Omit<Context, "history"> & { history?: Pick<History, "usage" | "statusOf"> },
  changes: readonly Change[],
  filters: ImpactFilters = {},
  premises?: Premises,
): Promise<Impact> {
  const { consumers, derivations, damage } = await consequencesOf(reader, changes, premises);
  await reader.derivations.load(derivations);
  const sensitive = await sensitivityOf({ reader, stewards }, changes, consumers);
  const usages = (await history?.usage.of(consumers.map(({ dataset }) => dataset))) ?? [];
  const logged = history
    ? await readersOf(reader, stewards, history.usage, damage)
    : { readers: [], gaps: [] };
  const judged = consumers.map((consequence, index) => ({
    usage: usages[index] && summariseUsage(usages[index]),
    ...judge(reader, stewards, consequence),
    sensitive: sensitive.get(consequence.dataset),
  }));
  const isTest = ({ summary }: Judged): boolean => summary.kind === "test";
  const ranked = rank([
    ...judged.filter((consumer) => !isTest(consumer)),
    ...logged.readers.map(judgeReader),
  ]);
  const listed = ranked.filter(
    ({ summary, depth, effect }) =>
      passes(filters, summary, depth, effect !== "possible") &&
      (!filters.effect?.length || filters.effect.includes(effect)),
  );
  const page = pageOf(listed, filters);
  const present = presenter(reader);
  const found = (await history?.statusOf(page.flatMap(({ id }) => (id > 0 ? id : [])))) ?? [];
  const statuses = new Map(found.map((status) => [status.dataset, { status: summariseStatus(status) }]));
  const named = changes.map((change) => ({ ...refOf(reader, change), change: change.kind }));
  return {
    changes: named,
    summary: {
      total: listed.length,
      ...countEffects(listed),
      critical: listed.filter(({ summary }) => summary.tier === "critical").length,
    },
    affected: page.map((consumer) => ({ ...present(consumer), ...statuses.get(consumer.id) })),
    tests: rank(judged.filter(isTest)).map(present),
    writers: await writersOf(reader, changes),
    notify: whomToTell(stewards, listed),
    hidden: { byFilters: ranked.length - listed.length, byPaging: listed.length - page.length },
    digest: impactDigest(named, ranked),
    gaps: await blindSpots(reader, stewards, {
      direction: "downstream",
      datasets: [...changes, ...consumers].map(({ dataset }) => dataset),
      derivations,
      met: logged.gaps,
    }),
  };
}

function judge(reader: GraphReader, stewards: Stewards, consequence: Consequence): Judged {
  const { dataset: id, effects, rows, parents } = consequence;
  const found = (["breaks", "blocked", "changes"] as const).flatMap((effect) => {
    const evidence = effects[effect];
    return evidence ? [{ effect, evidence }] : [];
  });
  const [worst] = found;
  if (!worst) throw new Error("A consumer was recorded without an effect.");
  const certain = found.find(({ evidence }) => evidence.trail.certain);
  const record = reader.dataset(id);
  const summary = stewards.summarise(record);
  return {
    id,
    summary,
    effect: certain?.effect ?? "possible",
    wouldBe: certain === worst ? undefined : worst.effect,
    evidence: (certain ?? worst).evidence,
    dataTrail: effects.changes?.trail,
    depth: Math.min(...found.map(({ evidence }) => evidence.trail.depth)),
    columns: [...consequence.columns].sort(compareText),
    rows,
    parents,
  };
}

function judgeReader(found: AffectedReader, index: number): JudgedReader {
  const { summary, hit, worst, parents, recent, reader } = found;
  const effect = hit.trail.certain ? hit.effect : "possible";
  return {
    ...{ id: -1 - index, summary, effect, wouldBe: effect === worst ? undefined : worst, parents, found },
    ...{ usage: { recent, lastAt: reader.lastAt }, depth: hit.trail.depth + 1, columns: [], rows: false },
  };
}

function rank(judged: readonly (Judged | JudgedReader)[]): Ranked[] {
  const reasonsFor = scorer(judged);
  return judged
    .map((consumer) => {
      const scoreReasons = reasonsFor(consumer);
      return { ...consumer, scoreReasons, score: scoreReasons.reduce((sum, { points }) => sum + points, 0) };
    })
    .sort(
      (a, b) =>
        b.score - a.score ||
        a.depth - b.depth ||
        compareText(a.summary.dataset, b.summary.dataset) ||
        compareText(a.summary.namespace, b.summary.namespace),
    );
}

function presenter(reader: GraphReader): (consumer: Ranked) => Affected {
  const pathTo = pathBuilder(reader);
  return (consumer) => {
    const { summary, effect, wouldBe, columns, rows, depth, score, scoreReasons } = consumer;
    const verdict = { ...summary, effect, ...(wouldBe && { wouldBe }), columns, rows };
    if ("found" in consumer) {
      const { reason, hit, lastEdge, reader: frequent } = consumer.found;
      const { at } = hit.reading;
      const job = { namespace: summary.namespace, name: summary.dataset };
      const path = [...pathTo(hit.trail), lastEdge];
      return {
        ...verdict,
        reason,
        ...(at && { at }),
        job,
        depth,
        score,
        scoreReasons,
        path,
        reader: frequent,
      };
    }
    const { evidence, dataTrail, usage } = consumer;
    const { reason } = evidence;
    const retold = effect === "blocked" && dataTrail?.certain && takesSameJobs(dataTrail, evidence.trail);
    const trail = retold ? dataTrail : evidence.trail;
    if (!trail.hop) throw new Error("A consumer was recorded without a path.");
    const derivation = reader.derivation(trail.hop.derivation);
    const at = (retold ? trail.hop.at : evidence.at) ?? derivation.at;
    return {
      ...verdict,
      reason,
      ...(at && { at }),
      job: derivation.job,
      depth,
      score,
      scoreReasons,
      path: pathTo(trail),
      ...(usage && { usage }),
    };
  };
}

/** If so, the trail through columns explains a wait as well as the one through tables, and says more. */
function takesSameJobs(first: Trail | undefined, second: Trail | undefined): boolean {
  let [a, b] = [first, second];
  while (a?.hop && a.hop.derivation === b?.hop?.derivation) [a, b] = [a.previous, b.previous];
  return !a?.hop && !b?.hop;
}

function countEffects(consumers: readonly Contender[]): Record<Effect, number> {
  const counts = { breaks: 0, blocked: 0, changes: 0, possible: 0 };
  for (const { effect } of consumers) counts[effect]++;
  return counts;
}

/** In the order of each owner's most urgent consumer. */
function whomToTell(stewards: Stewards, ranked: readonly Ranked[]): OwnerToTell[] {
  const byOwner = new Map<string | null, Ranked[]>();
  for (const consumer of ranked) {
    const { owners } = consumer.summary;
    for (const owner of owners.length > 0 ? owners : [null]) append(byOwner, owner, consumer);
  }
  return [...byOwner].map(([owner, owned]) => ({
    owner,
    contacts: owner === null ? {} : stewards.contactsOf(owner),
    tier: owned[0]?.summary.tier ?? "informational",
    counts: countEffects(owned),
  }));
}
