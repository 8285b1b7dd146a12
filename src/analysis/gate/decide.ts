import type { LineageGraph } from "../../graph/graph.js";
import { compareText, groupBy, unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Policy } from "../../model/policy.js";
import type { FindUnreadCode } from "../../model/unread/types.js";
import { Attribution } from "../change/attribution.js";
import type { Compared } from "../change/compare.js";
import { type Listed, listEdits, recordOf, withRevision } from "../change/edits.js";
import { knownEffectsOf } from "../change/known-effects.js";
import type { Revision } from "../change/types.js";
import { readersOfMissingColumns } from "../dbt/incremental.js";
import { selectDbtNodes } from "../dbt/selection.js";
import { isAccepted } from "../gaps/accepted.js";
import { impactOf } from "../impact/impact.js";
import { Stewards } from "../stewardship.js";
import { consumerConcerns, type EditedAsset, editConcerns, unreadConcerns } from "./concerns.js";
import { consumersIn, ownCode } from "./consumers.js";
import { dependenciesAmong } from "./dependencies.js";
import { digestOf } from "./digest.js";
import { type ExternalLineage, historyOf } from "./external-lineage.js";
import { gapsOfCheck } from "./gaps.js";
import { GuardedStewards } from "./guarded-stewards.js";
import { hiddenConcerns, separateHidden } from "./hidden-consumers.js";
import type { Comparison } from "./judge.js";
import { JUDGES } from "./judges.js";
import { withApprover } from "./sign-off.js";
import { withBearing } from "./standing.js";
import type { Approver, Check } from "./types.js";
import { unreadReaderConcerns, unreadReaders } from "./unread-readers.js";

export interface Case extends Compared {
  readonly revision: Revision;
  readonly external: readonly ExternalLineage[];
  readonly policy: Policy;
  readonly findUnreadCode: FindUnreadCode;
}

/** A check before any sign-off, and so with no verdict yet. */
export type Findings = Omit<
  Check,
  "verdict" | "base" | "files" | "folder" | "signOffs" | "awaiting" | "notices"
>;

export async function decide(given: Case): Promise<Findings> {
  const findings = await decideOnce(given);
  const revision = withBearing(given.revision, findings);
  return revision ? decide({ ...given, revision }) : findings;
}

async function decideOnce(given: Case): Promise<Findings> {
  const { pairs, revision, external, policy } = given;
  const attribution = new Attribution(pairs, withRevision(given, revision), revision);
  await attribution.run();
  attribution.faults.push(...readersOfMissingColumns(pairs, [...attribution.shifts.values()].flat()));
  const { graph, hidden } = consumersIn(given, new Set(attribution.faults.map(({ job }) => job.id)));
  const before = stewardsOf(pairs.base.graph);
  const stewards = new GuardedStewards(pairs, before, stewardsOf(graph), external, policy);
  const { seeds, knownEffects } = await knownEffectsOf(graph, attribution, hidden);
  const history = historyOf((id) => stewards.stored(graph.dataset(id)));
  const found = await impactOf({ graph, stewards, history }, seeds, {}, knownEffects);

  const listed = listEdits(attribution.edits, given, revision);
  const unread = revision.unread.flatMap(({ gaps }) => gaps);
  const readers = await unreadReaders(pairs, given.findUnreadCode, listed, found.affected, unread);
  const gaps = gapsOfCheck(given, found, readers, before.acceptances());
  const { impact, hiddenConsumers } = separateHidden({ ...found, gaps }, stewards);
  const changes = listed.map(({ edit }) => edit);
  const comparison: Comparison = {
    base: { graph: pairs.base.graph, stewards: before, observations: pairs.base.code.observations },
    head: { graph: ownCode(pairs), stewards, observations: pairs.head.code.observations },
    changes,
    impact,
    policy,
    before: async ({ id }) => pairs.recordBefore(id),
    approversFor: (owners) => [...(owners.length > 0 ? owners : (policy.approvers ?? []))],
  };
  const further = hiddenConcerns(comparison, hiddenConsumers);
  for (const judge of JUDGES) further.push(...(await judge(comparison)));
  const concerns = [
    ...editConcerns(comparison, editedAssets(listed, stewards)),
    ...consumerConcerns(comparison),
    ...further,
    ...unreadConcerns(comparison),
    ...unreadReaderConcerns(readers.filter((gap) => !isAccepted(gap, before.acceptances()))),
  ]
    .map(withApprover)
    .map(withoutBlanks)
    .sort((a, b) => Number(b.level === "block") - Number(a.level === "block"));

  const logic = [
    ...attribution.edits.flatMap(({ pair, difference }) =>
      recordOf(pair).kind === "test" ? [] : (difference.logic ?? []),
    ),
    ...revision.unread.map(({ digest }) => digest),
    ...further.map(({ rule, level, message }) => `${rule} ${level} ${message}`),
  ];
  const { affected } = impact;
  const owners = unique(concerns.flatMap(({ approvers }) => approvers)).sort(compareText);
  const withContacts = (owner: string): Approver => ({ owner, contacts: stewards.contactsOf(owner) });
  const dbt = selectDbtNodes(pairs, attribution, impact);
  return {
    ...impact,
    changes,
    ...(dbt && { dbt }),
    concerns,
    dependencies: dependenciesAmong(pairs, listed, affected),
    digest: digestOf(changes, logic, affected),
    approvers: owners.map(withContacts),
    ...(policy.approvers?.length && { fallbackApprovers: policy.approvers.map(withContacts) }),
  };
}

function stewardsOf(graph: LineageGraph): Stewards {
  return new Stewards(graph.rules(), graph.owners());
}

function editedAssets(listed: readonly Listed[], stewards: GuardedStewards): EditedAsset[] {
  return [...groupBy(listed, ({ pair }) => pair)].flatMap(([pair, own]) => {
    if (!pair?.base) return [];
    const { tier = "informational", owners = [] } = stewards.applyTo(pair);
    return { dataset: recordOf(pair).name, tier, owners, edits: own.map(({ edit }) => edit) };
  });
}
