import { refOf } from "../../graph/trail.js";
import { blindSpots } from "../blind-spots.js";
import type { Context } from "../context.js";
import { passes } from "../filters.js";
import { affectedTerms } from "../glossary/affected.js";
import { sensitivityOf } from "../privacy/sensitivity.js";
import { judgeStatus } from "../status.js";
import type { Stewards } from "../stewardship.js";
import { summariseUsage } from "../usage/summary.js";
import { type Card, cardOf, cardsBy } from "./cards.js";
import { impactDigest } from "./digest.js";
import type { Consequence } from "./ledger.js";
import { type Judged, present } from "./present.js";
import { byUrgency, mostUrgent, score } from "./rank.js";
import { type AffectedReader, readersOf } from "./readers.js";
import type { Change, Effect, Impact, ImpactFilters, OwnerToTell } from "./types.js";
import { consequencesOf, type Premises } from "./walk.js";
import { wildcardsOver } from "./wildcards.js";
import { writersOf } from "./writers.js";

/** What these changes, made together, do downstream: ranked, with whom to tell and the blind spots. */
export async function impactOf(
  { reader, stewards, history, now }: Context,
  changes: readonly Change[],
  filters: ImpactFilters = {},
  premises?: Premises,
): Promise<Impact> {
  const { consumers, derivations, damage, ledger } = await consequencesOf(reader, changes, premises);
  const ids = consumers.map(({ dataset }) => dataset);
  const records = await reader.graph.datasets(ids);
  const changed = await reader.graph.datasets(changes.map(({ dataset }) => dataset));
  const cardFor = cardsBy(stewards);
  const judged = consumers.map((consequence, index) => {
    const record = records[index];
    if (record?.id !== consequence.dataset) throw new Error("A consumer is not in the graph.");
    return judge(consequence, cardFor(record));
  });
  const sensitive = await sensitivityOf({ reader, stewards }, changes, judged);
  const usages = (await history?.usage.of(ids)) ?? [];
  judged.forEach((consumer, index) => {
    const usage = usages[index];
    if (usage) consumer.usage = consumer.shownUsage = summariseUsage(usage);
    if (sensitive.size > 0) consumer.sensitive = sensitive.get(consumer.dataset);
  });
  const logged = history
    ? await readersOf(reader, stewards, history.usage, damage)
    : { readers: [], gaps: [] };

  const tests: Judged[] = [];
  const all: Judged[] = [];
  for (const consumer of judged) (consumer.card.isTest ? tests : all).push(consumer);
  for (const [index, each] of logged.readers.entries()) all.push(judgeReader(each, index));
  score(all);
  score(tests);
  const { limit = all.length, offset = 0, depth, tier, kind, environment, certainty, effect } = filters;
  const isFiltered = (depth ?? tier ?? kind ?? environment ?? certainty ?? effect) !== undefined;
  const listed = !isFiltered
    ? all
    : all.filter(
        ({ card, depth, effect }) =>
          passes(filters, card.summary, depth, effect !== "possible") &&
          (!filters.effect?.length || filters.effect.includes(effect)),
      );
  const page = mostUrgent(listed, offset + limit).slice(offset);
  const found = (await history?.statusOf(page.flatMap(({ dataset }) => (dataset > 0 ? dataset : [])))) ?? [];
  const statuses = new Map(found.map((status) => [status.dataset, status]));
  const affected = (await present(reader, ledger, page)).map((consumer, index) => {
    const status = statuses.get(page[index]?.dataset ?? 0);
    return status ? Object.assign(consumer, { status: judgeStatus(status, consumer, now) }) : consumer;
  });
  const named = changes.map((change) => ({ ...refOf(reader, change), change: change.kind }));
  const counts = noEffects();
  let critical = 0;
  for (const { effect, card } of listed) {
    count(counts, effect);
    if (card.tier === "critical") critical++;
  }
  return {
    changes: named,
    summary: { total: listed.length, ...counts, critical },
    affected,
    terms: await affectedTerms({ reader, stewards }, changes, listed),
    tests: await present(reader, ledger, tests.sort(byUrgency)),
    writers: await writersOf(reader, changes),
    notify: whomToTell(stewards, listed),
    hidden: { byFilters: all.length - listed.length, byPaging: listed.length - page.length },
    digest: impactDigest(named, all),
    gaps: await blindSpots(reader, stewards, {
      direction: "downstream",
      datasets: changes.map(({ dataset }) => dataset).concat(ids),
      derivations,
      met: [...logged.gaps, ...(await wildcardsOver(reader.graph, changed.concat(records)))],
    }),
  };
}

function judge(
  { dataset, breaks, blocked, changes, columns, rows, parents }: Consequence,
  card: Card,
): Judged {
  const worst = breaks ? "breaks" : blocked ? "blocked" : "changes";
  const certain = breaks?.certain
    ? breaks
    : blocked?.certain
      ? blocked
      : changes?.certain
        ? changes
        : undefined;
  const effect = !certain
    ? "possible"
    : certain === breaks
      ? "breaks"
      : certain === blocked
        ? "blocked"
        : "changes";
  const far = Number.MAX_SAFE_INTEGER;
  // One literal, since there may be a hundred thousand of these.
  return {
    dataset,
    card,
    effect,
    wouldBe: effect === worst ? undefined : worst,
    depth: Math.min(breaks?.depth ?? far, blocked?.depth ?? far, changes?.depth ?? far),
    parents,
    columns,
    rows,
    evidence: certain ?? breaks ?? blocked ?? changes,
    dataEvidence: effect === "blocked" && changes?.certain ? changes : undefined,
    reader: undefined,
    sensitive: undefined,
    usage: undefined,
    shownUsage: undefined,
    dependents: 0,
    feeds: undefined,
    busiest: undefined,
    score: 0,
  };
}

function judgeReader(reader: AffectedReader, index: number): Judged {
  const { summary, hit, worst, parents, recent } = reader;
  const effect = hit.trail.certain ? hit.effect : "possible";
  return {
    ...{ dataset: -1 - index, card: cardOf(summary), effect, wouldBe: effect === worst ? undefined : worst },
    ...{ depth: hit.trail.depth + 1, parents, columns: [], rows: false },
    ...{ evidence: undefined, dataEvidence: undefined, reader, sensitive: undefined },
    ...{ usage: { recent, lastAt: reader.reader.lastAt }, shownUsage: undefined },
    ...{ dependents: 0, feeds: undefined, busiest: undefined, score: 0 },
  };
}

function noEffects(): Record<Effect, number> {
  return { breaks: 0, blocked: 0, changes: 0, possible: 0 };
}

function count(counts: Record<Effect, number>, effect: Effect): void {
  if (effect === "changes") counts.changes++;
  else if (effect === "blocked") counts.blocked++;
  else counts[effect]++;
}

/** In the order of each owner's most urgent consumer. */
function whomToTell(stewards: Stewards, consumers: readonly Judged[]): OwnerToTell[] {
  const byOwner = new Map<string | null, { first: Judged; readonly counts: Record<Effect, number> }>();
  for (const consumer of consumers) {
    for (const owner of consumer.card.owners) {
      let owned = byOwner.get(owner);
      if (!owned) {
        owned = { first: consumer, counts: noEffects() };
        byOwner.set(owner, owned);
      } else if (byUrgency(consumer, owned.first) < 0) owned.first = consumer;
      count(owned.counts, consumer.effect);
    }
  }
  const rankAmongOwners = (owner: string | null, { card }: Judged): number =>
    card.summary.owners.indexOf(owner ?? "");
  return [...byOwner]
    .sort(
      ([a, { first: left }], [b, { first: right }]) =>
        byUrgency(left, right) || rankAmongOwners(a, left) - rankAmongOwners(b, right),
    )
    .map(([owner, { first, counts }]) => ({
      owner,
      contacts: owner === null ? {} : stewards.contactsOf(owner),
      tier: first.card.summary.tier,
      counts,
    }));
}
