import { resolveAsset } from "../../analysis/asset/resolve.js";
import { type Checklist, checklistFor } from "../../analysis/privacy/checklist.js";
import {
  erasureOf,
  findTask,
  type OpenedErasure,
  type StoredEvidence,
} from "../../analysis/privacy/erasure.js";
import type { Erasure, ErasureSummary } from "../../analysis/privacy/types.js";
import type { Paging } from "../../analysis/types.js";
import { lastPart } from "../../graph/names.js";
import { KnockonError } from "../../model/errors.js";
import type { Page } from "../../model/history.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import type { ErasureRequest } from "../../model/privacy.js";
import { ask, type Project, type StoredContext } from "../questions.js";
import type { PrivacyInputs } from "./operations.js";

const EMAIL_ADDRESS = /[^\s@]@[\w-]+\.[a-z]{2,}/i;

/** Now, but after the last record, so that two in one millisecond keep their order. */
export function timeAfter(last: string | undefined): string {
  return new Date(Math.max(Date.now(), last ? Date.parse(last) + 1 : 0)).toISOString();
}

/** The record of an erasure is kept, so it must not become one more copy. */
function refuseAddress(field: string, text: string, instead: string): void {
  if (!EMAIL_ADDRESS.test(text)) return;
  throw new KnockonError(
    "bad-option",
    `The ${field} holds an email address, and would be stored for good.`,
    instead,
  );
}

export async function openErasure(project: Project, input: PrivacyInputs["openErasure"]): Promise<Erasure> {
  const reference = input.reference.trim();
  refuseAddress("reference", reference, "Give the number of the request's ticket.");
  const request = await ask(project, {}, async (context): Promise<OpenedErasure> => {
    const spot = await resolveAsset(context, input.asset, input);
    const { namespace, name, environment } = context.graph.dataset(spot.dataset);
    const { tasks } = checklistFor(context, spot);
    const asset = withoutBlanks({ namespace, name, column: spot.column, environment });
    return { reference, asset, openedAt: new Date().toISOString(), tasks };
  });
  await project.store.records.addErasure(request);
  const erasure = await showErasure(project, reference);
  if (JSON.stringify(erasure.asset) === JSON.stringify(request.asset)) return erasure;
  throw new KnockonError(
    "bad-option",
    `${reference} is already open, for ${[erasure.asset.name, erasure.asset.column ?? []].flat().join(".")}.`,
    `Give another reference, such as ${reference}-2.`,
  );
}

export async function showErasure(project: Project, reference: string): Promise<Erasure> {
  const request = await project.store.records.erasure<OpenedErasure>(reference.trim());
  if (!request) {
    throw new KnockonError(
      "unknown-erasure",
      `No erasure request has the reference "${reference}".`,
      "`knockon erasure list` gives them all.",
    );
  }
  const [erasure] = await describe(project, [request]);
  if (!erasure) throw new Error("A request was given no checklist.");
  return erasure;
}

export async function listErasures(project: Project, paging: Paging): Promise<Page<ErasureSummary>> {
  const page = await project.store.records.erasures<OpenedErasure>(paging);
  const items = (await describe(project, page.items)).map(
    ({ reference, asset, openedAt, state, open, items }) => ({
      ...{ reference, asset, openedAt, state, open },
      total: items.length,
    }),
  );
  return { ...page, items };
}

export async function recordErasure(
  project: Project,
  input: PrivacyInputs["recordErasure"],
): Promise<Erasure> {
  const { outcome, evidence, by } = input;
  refuseAddress("evidence", evidence, "Give a query id, a row count or a link, without the value.");
  const erasure = await showErasure(project, input.reference);
  const task = findTask(erasure, input.item);
  const times = erasure.items.flatMap((item) => item.evidence.map(({ at }) => at));
  const at = timeAfter(times.sort().at(-1));
  const report: StoredEvidence = {
    request: erasure.reference,
    item: task.id,
    outcome,
    evidence,
    by,
    at,
    task,
  };
  await project.store.records.addErasureEvidence(report);
  return showErasure(project, erasure.reference);
}

async function describe(project: Project, requests: readonly OpenedErasure[]): Promise<Erasure[]> {
  const reports: StoredEvidence[][] = [];
  for (const { reference } of requests) reports.push(await project.store.records.erasureEvidence(reference));
  return ask(project, {}, async (context) => {
    const checklists = new Map<string, Checklist>();
    const erasures: Erasure[] = [];
    for (const [index, request] of requests.entries()) {
      const key = JSON.stringify(request.asset);
      const checklist = checklists.get(key) ?? (await checklistNow(context, request.asset));
      checklists.set(key, checklist);
      erasures.push(erasureOf(request, checklist, reports[index] ?? [], context.stewards));
    }
    return erasures;
  });
}

async function checklistNow(context: StoredContext, asset: ErasureRequest["asset"]): Promise<Checklist> {
  const { graph } = context;
  const record = graph
    .datasetsEndingIn(lastPart(asset.name))
    .find(
      (each) =>
        each.environment === asset.environment &&
        [each, ...each.aliases].some(
          ({ namespace, name }) => namespace === asset.namespace && name === asset.name,
        ),
    );
  if (record) {
    return checklistFor(context, { dataset: record.id, column: asset.column });
  }
  const gap = {
    code: "unknown-asset",
    message: `${asset.name} is no longer in the graph, so copies made since the request was opened are not listed.`,
    fix: "If it was renamed, open a request for its new name.",
  };
  return { tasks: [], feeders: new Map(), gaps: [gap] };
}
