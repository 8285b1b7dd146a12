import { resolveAsset } from "../../analysis/asset/resolve.js";
import {
  type CallRules,
  incidentView,
  narrowed,
  respondersOf,
  triage,
} from "../../analysis/cause/incident.js";
import type { Incident, OpenedIncident } from "../../analysis/cause/incident-types.js";
import { originsOf } from "../../analysis/cause/origins.js";
import { rerunsOf } from "../../analysis/cause/reruns.js";
import { whyOf } from "../../analysis/cause/why.js";
import { impactOf } from "../../analysis/impact/impact.js";
import { KnockonError } from "../../model/errors.js";
import type { Page } from "../../model/history.js";
import type { Delivery, IncidentEdit, IncidentRecord } from "../../model/incident.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import type { Gap } from "../../model/lineage.js";
import type { Notifications } from "../../sources/config/notifications.js";
import { ask, type Project, type StoredContext } from "../questions.js";
import { courierOf, notificationSettings } from "./courier.js";
import type { CauseInputs } from "./operations.js";

type Draft = Omit<IncidentRecord, "id" | "openedAt" | "notify" | "tell">;

export async function openIncident(
  project: Project,
  input: CauseInputs["openIncident"],
): Promise<OpenedIncident> {
  const openedAt = new Date().toISOString();
  if (input.startedAt !== undefined && new Date(input.startedAt) > new Date(openedAt))
    throw new KnockonError(
      "bad-option",
      "The trouble cannot have started in the future.",
      "Give an earlier time.",
    );
  const settings = await notificationSettings(project);
  const { draft, rules } = await ask(project, {}, async (context) => ({
    draft: await draftOf(context, input, openedAt),
    rules: callRules(context, settings),
  }));
  const { asset, change, runId, partition, ticket } = draft;
  const trouble = digest([
    asset.namespace,
    asset.dataset,
    asset.environment,
    asset.column,
    change,
    runId,
    partition,
    ticket,
  ]);
  const { id, created } = await project.store.incidents.open(trouble, (newId) =>
    calling(
      { id: newId, ...draft, openedAt, notify: input.notify ?? settings.when, tell: [] },
      rules,
      settings,
    ),
  );
  const incident = await incidentWithId(project, id);
  courierOf(project).wake();
  return { ...incident, created };
}

async function draftOf(
  context: StoredContext,
  input: CauseInputs["openIncident"],
  openedAt: string,
): Promise<Draft> {
  const { title, change = "values", run, partition, ticket } = input;
  const asset = await resolveAsset(context, input.asset, input);
  const impact = await impactOf(context, [{ ...asset, kind: change }]);
  const origins =
    (run ?? partition) === undefined
      ? undefined
      : await originsOf(context, { dataset: asset.dataset, run, partition });
  const consumed = origins && (await rerunsOf(context, origins));
  const affected = consumed ? narrowed(impact.affected, consumed) : impact.affected;
  const assets = triage(context, [asset.dataset], affected);
  const impactAt = new Date().toISOString();

  const given = input.startedAt === undefined ? undefined : new Date(input.startedAt).toISOString();
  const found =
    given ??
    consumed?.origins[0]?.at ??
    (await whyOf(context, asset, { clock: Date.now() })).causes[0]?.since;
  const startedAt = found !== undefined && found <= openedAt ? found : undefined;
  const { namespace, dataset, environment, tier, owners } = context.stewards.summarise(
    context.graph.dataset(asset.dataset),
  );
  return withoutBlanks({
    title: title ?? `Trouble in ${dataset}${asset.column === null ? "" : `.${asset.column}`}`,
    asset: withoutBlanks({ namespace, dataset, column: asset.column, environment, tier, owners }),
    change,
    runId: run,
    partition,
    ticket,
    startedAt: startedAt ?? openedAt,
    startedAtFrom: given ? "given" : startedAt ? "evidence" : "opening",
    impactAt,
    affected: assets,
    gaps: [...asset.gaps, ...(consumed ?? impact).gaps],
  });
}

export function callRules({ stewards }: StoredContext, { respondWithinSeconds }: Notifications): CallRules {
  return { now: Date.now(), respondWithinSeconds, contactsOf: (owner) => stewards.contactsOf(owner) };
}

/** Calls on the owners who must now be told and were not before: one message for each webhook that reaches any. */
export function calling(before: IncidentRecord, rules: CallRules, { webhooks }: Notifications): IncidentEdit {
  const tell = respondersOf(before, rules);
  const wasCalled = new Set(before.tell.flatMap(({ owner, respondBy }) => (respondBy ? [owner] : [])));
  const called = tell
    .filter(({ owner, respondBy }) => respondBy && !wasCalled.has(owner))
    .map(({ owner }) => owner);
  const deliveries = webhooks.flatMap(({ name, owners: reaches }): Delivery[] => {
    const owners = called.filter((owner) => !reaches || (owner !== null && reaches.includes(owner)));
    const id = `msg_${digest([before.id, before.openedAt, name, owners])}`;
    return owners.length > 0 ? [{ id, incident: before.id, webhook: name, owners, attempts: 0 }] : [];
  });
  const unreached = called.filter(
    (owner) => owner !== null && !deliveries.some(({ owners }) => owners.includes(owner)),
  );
  const gap: Gap = {
    code: "no-webhook",
    message: `No webhook reaches ${unreached.join(", ")}, so they must be told some other way.`,
    fix: "Add one under notifications.webhooks in knockon.yml.",
  };
  return {
    incident: { ...before, tell, gaps: [...(unreached.length > 0 ? [gap] : []), ...before.gaps] },
    deliveries,
  };
}

/** `7` and `inc-7` are INC-7. */
function idOf(text: string): string {
  return text.trim().replace(/^(?:inc-?|#)?(\d+)$/i, "INC-$1");
}

function unknownIncident(id: string): KnockonError {
  return new KnockonError(
    "unknown-incident",
    `There is no incident "${id}".`,
    "List them with `knockon incidents`.",
  );
}

export async function incidentWithId({ store }: Project, id: string): Promise<Incident> {
  const record = await store.incidents.get(idOf(id));
  if (!record) throw unknownIncident(id);
  return incidentView(record, await store.incidents.deliveriesOf([record.id]), Date.now());
}

export async function listIncidents(
  { store }: Project,
  filter: CauseInputs["incidents"],
): Promise<Page<Incident>> {
  const { items, total } = await store.incidents.list(filter);
  const deliveries = await store.incidents.deliveriesOf(items.map(({ id }) => id));
  return { items: items.map((record) => incidentView(record, deliveries, Date.now())), total };
}

export async function edit(
  project: Project,
  id: string,
  change: (incident: IncidentRecord) => IncidentEdit,
): Promise<Incident> {
  if (!(await project.store.incidents.edit(idOf(id), change))) throw unknownIncident(id);
  return incidentWithId(project, id);
}

/** The first acknowledgement stands. */
export function acknowledge(
  project: Project,
  { id, owner, by }: CauseInputs["acknowledgeIncident"],
): Promise<Incident> {
  return edit(project, id, (incident) => {
    const owners = incident.tell.flatMap((each) => each.owner ?? []);
    const named =
      owners.find((each) => each === owner) ??
      owners.find((each) => each.toLowerCase() === owner.toLowerCase());
    if (named === undefined) {
      const fix =
        owners.length > 0 ? `Its owners are: ${owners.join(", ")}.` : "None of its assets has an owner.";
      throw new KnockonError("unknown-owner", `"${owner}" owns nothing in ${incident.id}.`, fix);
    }
    const acknowledged = withoutBlanks({ at: new Date().toISOString(), by });
    const tell = incident.tell.map((each) => (each.owner === named ? { acknowledged, ...each } : each));
    return { incident: { ...incident, tell } };
  });
}

export function resolve(project: Project, { id, note }: CauseInputs["resolveIncident"]): Promise<Incident> {
  const ending = withoutBlanks({ resolvedAt: new Date().toISOString(), resolution: note });
  return edit(project, id, (incident) => ({ incident: { ...ending, ...incident } }));
}
