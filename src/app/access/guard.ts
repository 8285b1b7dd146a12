import { restrictExternalLineage } from "../../analysis/access/external-lineage.js";
import { restrictedImpact } from "../../analysis/access/impact.js";
import { resolveAsset } from "../../analysis/asset/resolve.js";
import { type Caller, forbidden, speaksFor } from "../../model/access.js";
import { ensure } from "../../model/knowledge/collections.js";
import { ANY_REVIEWER } from "../../model/policy.js";
import type { Call, Inputs, OperationName, Results } from "../contract.js";
import { checking } from "../knockon.js";
import { localCall } from "../local.js";
import { OPERATIONS } from "../operations.js";
import { ask, narrowedView, type Project } from "../questions.js";
import { Restricted } from "./restricted.js";
import { restrictionsOf } from "./rules.js";

type Special = {
  [Name in OperationName]?: (view: Restricted, input: Inputs[Name], caller: Caller) => Promise<Results[Name]>;
};

/** The few operations that need more than the restricted project. */
const UNDER_RESTRICTION: Special = {
  impact: (view, input) =>
    view.withViews(input, async (views) => {
      const { gaps, ...asset } = await resolveAsset(views.seen, input.asset, input);
      const impact = await restrictedImpact(views, { ...asset, kind: input.change ?? "values" }, input);
      return { ...impact, gaps: [...gaps, ...impact.gaps, ...narrowedView(input)] };
    }),
  surroundings: (view, request) => view.withViews({}, (views) => restrictExternalLineage(views, request)),
  scan: ({ project, tenant }, upload, caller) =>
    localCall(project)("scan", tenant?.confine(upload, (owner) => speaksFor(caller, owner)) ?? upload),
  /** It is opened on the whole graph, so that the owners of hidden consumers are told too. */
  async openIncident({ project, whole }, input) {
    const { asset, run, partition, namespace, environment } = input;
    if (run ?? partition)
      await localCall(project)("reruns", { asset, run, partition, namespace, environment });
    const exact = await ask(project, {}, async (context) => {
      const { dataset, column } = await resolveAsset(context, asset, input);
      const found = context.stewards.summarise(context.graph.dataset(dataset));
      const name = column === null ? found.dataset : `${found.dataset}.${column}`;
      return { asset: name, namespace: found.namespace, environment: found.environment };
    });
    const { id, created } = await localCall(whole)("openIncident", { ...input, ...exact });
    return { ...(await localCall(project)("incident", { id })), created };
  },
};

/** The operations whose `owner` is the one for whom the caller acts. */
const FOR_AN_OWNER: ReadonlySet<string> = new Set(["signOff", "acknowledgeIncident", "review"]);

/** Gives each caller the project as it may see it, and takes who is acting from the credential. */
export class Guard {
  readonly #views = new Map<string, Restricted>();

  constructor(private readonly whole: Project) {}

  projectFor(caller: Caller): Project {
    return { ...(this.#viewOf(caller)?.project ?? this.whole), caller };
  }

  /** The caller's role has been checked against the operation's rule already. */
  callFor(caller: Caller): Call {
    const [view, project] = [this.#viewOf(caller), this.projectFor(caller)];
    const call = checking(async (name, input) => {
      await requireOwnership(project, caller, name, input);
      const special = view && (UNDER_RESTRICTION[name] as Special[typeof name]);
      return view && special ? special(view, input, caller) : localCall(project)(name, input);
    });
    return (name, input) => {
      const by = OPERATIONS[name].parameters?.by && { by: caller.name };
      return call(name, { ...input, ...by, ...(name === "signOff" && { at: new Date().toISOString() }) });
    };
  }

  /** One for all callers with the same restrictions, so that their events share commits. */
  #viewOf(caller: Caller): Restricted | undefined {
    if (restrictionsOf(caller).length === 0) return undefined;
    const key = JSON.stringify([caller.namespaces, caller.mask]);
    return ensure(this.#views, key, () => new Restricted(this.whole, caller));
  }
}

async function requireOwnership(
  project: Project,
  caller: Caller,
  name: OperationName,
  input: object,
): Promise<void> {
  const owners =
    name === "label"
      ? await ownersOf(project, input as Inputs["label"])
      : FOR_AN_OWNER.has(name)
        ? [(input as { owner: string }).owner]
        : [];
  // The check itself refuses such a sign-off from the change's author, whom the server does not know.
  if (name === "signOff" && owners[0] === ANY_REVIEWER) return;
  if (owners.length === 0 || owners.some((owner) => speaksFor(caller, owner))) return;
  const own = caller.owners?.length
    ? `You speak for ${caller.owners.join(", ")}.`
    : "You speak for no owner.";
  throw forbidden(`Only ${owners.join(" or ")} can do this. ${own}`, "Ask them, or ask an admin to add you.");
}

function ownersOf(project: Project, input: Inputs["label"]): Promise<string[]> {
  return ask(project, {}, async (context) => {
    const { dataset } = await resolveAsset(context, input.asset, input);
    return context.stewards.summarise(context.graph.dataset(dataset)).owners;
  });
}
