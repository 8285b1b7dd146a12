import type { AssetOptions } from "../../analysis/asset/resolve.js";
import type { Deliveries, Incident, OpenedIncident } from "../../analysis/cause/incident-types.js";
import type { Reruns, Why } from "../../analysis/cause/types.js";
import { CHANGE_KINDS, type ChangeKind } from "../../analysis/impact/types.js";
import { TIERS, type Tier } from "../../model/dataset.js";
import type { Page } from "../../model/history.js";
import { type IncidentFilter, NOTIFY_RULES, type NotifyRule } from "../../model/incident.js";
import { asset, needed, paging, place, text } from "../common-parameters.js";
import type { Call } from "../contract.js";
import type { Operation } from "../operation.js";

export interface WhyOptions extends AssetOptions {
  /** Judge things as they stood at this time. */
  readonly at?: string | Date;
  /** The same as `at`. */
  readonly asOf?: string | Date;
  /** Trouble that was over before this time is no candidate. */
  readonly since?: string | Date;
}

/** Give `run`, or `asset` with `partition` or `datasetVersion`. Together they narrow each other. */
export interface RerunsOptions extends AssetOptions {
  readonly asset?: string;
  readonly run?: string;
  readonly partition?: string;
  readonly datasetVersion?: string;
}

export interface OpenIncidentOptions extends AssetOptions {
  readonly title?: string;
  /** `values` by default. */
  readonly change?: ChangeKind;
  /** With `run` or `partition`, what has not consumed it is `possible`, or spared once the data is replaced. */
  readonly run?: string;
  readonly partition?: string;
  readonly ticket?: string;
  readonly startedAt?: string | Date;
  /** It outranks `notifications.when` in knockon.yml. */
  readonly notify?: NotifyRule;
}

export interface MissedConsumerOptions extends AssetOptions {
  /** For a consumer that the graph does not know. */
  readonly owner?: string;
  readonly tier?: Tier;
  readonly note?: string;
}

export interface CauseInputs {
  why: WhyOptions & { readonly asset: string };
  reruns: RerunsOptions;
  openIncident: OpenIncidentOptions & { readonly asset: string };
  incidents: IncidentFilter;
  incident: { readonly id: string };
  acknowledgeIncident: { readonly id: string; readonly owner: string; readonly by?: string };
  resolveIncident: { readonly id: string; readonly note?: string };
  addMissedConsumer: MissedConsumerOptions & { readonly id: string; readonly consumer: string };
  deliverNotifications: Record<string, never>;
}

export interface CauseResults {
  why: Why;
  reruns: Reruns;
  openIncident: OpenedIncident;
  incidents: Page<Incident>;
  incident: Incident;
  acknowledgeIncident: Incident;
  resolveIncident: Incident;
  addMissedConsumer: Incident;
  deliverNotifications: Deliveries;
}

const id = needed("the incident's id, such as INC-7");
const run = text("the id of the bad run");
const partition = text("the bad partition, such as day=2024-05-01");

export const CAUSE_OPERATIONS: Readonly<Record<keyof CauseInputs, Operation>> = {
  why: {
    method: "GET",
    path: "/why",
    summary: "Candidate causes of a bad dataset or column, with their evidence",
    parameters: {
      asset,
      at: { type: "time", description: "as things stood at this time (ISO 8601, or a span ago such as 2h)" },
      asOf: { type: "time", description: "the same as --at" },
      since: { type: "time", description: "leave out trouble that was over before this time" },
      ...place,
    },
  },
  reruns: {
    method: "GET",
    path: "/reruns",
    summary: "The runs that consumed a bad run, partition or version, in the order in which to rerun them",
    parameters: {
      asset: text("the dataset that holds the bad data"),
      run,
      partition,
      datasetVersion: text("the bad version of the dataset"),
      ...place,
    },
  },
  openIncident: {
    method: "POST",
    path: "/open-incident",
    summary: "Open an incident: what to freeze, whom to tell, what can wait",
    parameters: {
      asset,
      title: text("what is wrong, in a line"),
      change: { type: "choice", choices: CHANGE_KINDS, description: "what went wrong (values by default)" },
      run,
      partition,
      ticket: text("the reference of an existing ticket, which webhooks pass on"),
      startedAt: { type: "time", description: "when the trouble started (by default, from the evidence)" },
      notify: { type: "choice", choices: NOTIFY_RULES, description: "whose webhooks to call" },
      ...place,
    },
  },
  incidents: {
    method: "GET",
    path: "/incidents",
    summary: "Incidents, newest first",
    parameters: {
      status: { type: "choice", choices: ["open", "resolved"], description: "only these" },
      ...paging,
    },
  },
  incident: {
    method: "GET",
    path: "/incident",
    summary: "One incident, with its acknowledgements and deliveries",
    parameters: { id },
  },
  acknowledgeIncident: {
    method: "POST",
    path: "/acknowledge-incident",
    summary: "Record that an owner has seen an incident",
    parameters: { id, owner: needed("the owner who answers"), by: text("who answers for it") },
  },
  resolveIncident: {
    method: "POST",
    path: "/resolve-incident",
    summary: "Close an incident, so that its assets are no longer suspect",
    parameters: { id, note: text("what was done") },
  },
  addMissedConsumer: {
    method: "POST",
    path: "/missed-consumer",
    summary: "Add a consumer that an incident's impact list missed, and track it as a lineage defect",
    parameters: {
      id,
      consumer: needed("the consumer's name, whether or not the graph knows it"),
      owner: text("its owner"),
      tier: { type: "choice", choices: TIERS, description: "its tier" },
      note: text("how it was found"),
      ...place,
    },
  },
  deliverNotifications: {
    method: "POST",
    path: "/deliver-notifications",
    summary: "Try every waiting notification now",
    parameters: {},
  },
};

export interface CauseMethods {
  /** Candidate causes of a bad dataset or column, likeliest first. */
  why(asset: string, options?: WhyOptions): Promise<Why>;
  /** The runs that consumed bad data, in the order in which to rerun them. */
  reruns(options: RerunsOptions): Promise<Reruns>;
  /** It does not wait for webhooks. `close` waits for the attempts under way. */
  openIncident(asset: string, options?: OpenIncidentOptions): Promise<OpenedIncident>;
  incidents(options?: IncidentFilter): Promise<Page<Incident>>;
  incident(id: string): Promise<Incident>;
  acknowledgeIncident(
    id: string,
    options: { readonly owner: string; readonly by?: string },
  ): Promise<Incident>;
  resolveIncident(id: string, options?: { readonly note?: string }): Promise<Incident>;
  /** Adds a consumer that the impact list missed, and tracks it as a lineage defect. */
  addMissedConsumer(id: string, consumer: string, options?: MissedConsumerOptions): Promise<Incident>;
  /** Tries every waiting notification now. A server does so by itself. */
  deliverNotifications(): Promise<Deliveries>;
}

export function causeMethods(call: Call): CauseMethods {
  return {
    why: (asset, rest) => call("why", { ...rest, asset }),
    reruns: (options) => call("reruns", { ...options }),
    openIncident: (asset, rest) => call("openIncident", { ...rest, asset }),
    incidents: (rest = {}) => call("incidents", rest),
    incident: (id) => call("incident", { id }),
    acknowledgeIncident: (id, rest) => call("acknowledgeIncident", { ...rest, id }),
    resolveIncident: (id, rest) => call("resolveIncident", { ...rest, id }),
    addMissedConsumer: (id, consumer, rest) => call("addMissedConsumer", { ...rest, id, consumer }),
    deliverNotifications: () => call("deliverNotifications", {}),
  };
}
