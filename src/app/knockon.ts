import type { Paging } from "../analysis/types.js";
import { KnockonError } from "../model/errors.js";
import type { DbtOptions } from "../sources/types.js";
import { type AccessMethods, accessMethods } from "./access/operations.js";
import { type CauseMethods, causeMethods } from "./cause/operations.js";
import type {
  Call,
  ExportOptions,
  ImpactOptions,
  Inputs,
  OperationName,
  Results,
  RetireOptions,
  RunsOptions,
  SearchOptions,
  ShowOptions,
  UpstreamOptions,
  ViewOptions,
} from "./contract.js";
import { type ContractMethods, contractMethods } from "./contracts/operations.js";
import { type GateMethods, gateMethods } from "./gate/operations.js";
import { type HealthMethods, healthMethods } from "./health/operations.js";
import { OPERATIONS } from "./operations.js";
import { checkInput } from "./parameters.js";
import { type PlanMethods, planMethods } from "./plan/operations.js";
import { type PrivacyMethods, privacyMethods } from "./privacy/operations.js";
import type { ProjectOptions } from "./project.js";
import type { ScanProgress } from "./scan-result.js";
import { type UsageMethods, usageMethods } from "./usage/operations.js";

export interface OpenOptions extends ProjectOptions {
  /** The URL of a `knockon serve`, to use in place of `db`. */
  readonly server?: string;
  /** The API token for `server`. By default, `KNOCKON_TOKEN`. */
  readonly token?: string;
  /**
   * With each question, look for files that are newer than the last scan, and give them as a gap. True by default,
   * unless `keepInMemory` is set. Not for `server`.
   */
  readonly checkFiles?: boolean;
  /** Read the graph into memory and keep it up to date, as a server does. For a program that asks many questions. */
  readonly keepInMemory?: boolean;
}

export interface ScanOptions extends DbtOptions {
  /** For SQL files. It outranks the configured dialect, and the guess. */
  readonly dialect?: string;
  /** Paths, addresses or repositories that are gone for good. The lineage that was kept for them is removed. */
  readonly gone?: readonly string[];
  readonly onProgress?: (progress: ScanProgress) => void;
}

/** A store of lineage. Every failure that a user can mend is a `KnockonError`. */
export interface Knockon
  extends ContractMethods,
    HealthMethods,
    AccessMethods,
    CauseMethods,
    GateMethods,
    UsageMethods,
    PrivacyMethods,
    PlanMethods {
  /** Takes in files and folders or, with none, the configured sources. */
  scan(paths?: string | readonly string[], options?: ScanOptions): Promise<Results["scan"]>;
  /** Takes in OpenLineage events. When it resolves, the accepted ones are durable. */
  ingest(events: object | readonly unknown[]): Promise<Results["ingest"]>;
  /** What a change does downstream, most urgent first. */
  impact(asset: string, options?: ImpactOptions): Promise<Results["impact"]>;
  upstream(asset: string, options?: UpstreamOptions): Promise<Results["upstream"]>;
  show(asset: string, options?: ShowOptions): Promise<Results["show"]>;
  search(text: string, options?: SearchOptions): Promise<Results["search"]>;
  export(options?: ExportOptions): Promise<Results["export"]>;
  /** The graph as OpenLineage events, which `ingest` turns back into the same lineage. */
  exportEvents(options?: ViewOptions): Promise<Results["exportEvents"]>;
  runs(options?: RunsOptions): Promise<Results["runs"]>;
  refusedEvents(options?: Paging): Promise<Results["refusedEvents"]>;
  /** Takes a job or dataset out of the current graph. Questions about the past still see it. */
  retire(options: RetireOptions): Promise<Results["retire"]>;
  close(): Promise<void>;
}

interface Backend {
  readonly call: Call;
  scan(paths: readonly string[], options: ScanOptions): Promise<Results["scan"]>;
  close(): Promise<void>;
}

export async function open(options: OpenOptions = {}): Promise<Knockon> {
  if (options.server !== undefined && options.db !== undefined) {
    throw new KnockonError("bad-option", "Both a store and a server were given.", "Give only one of them.");
  }
  if (options.server !== undefined && options.keepInMemory) {
    throw new KnockonError(
      "bad-option",
      "A server keeps its own graph in memory.",
      "Leave out keepInMemory.",
    );
  }
  const backend = await (options.server === undefined ? onStore(options) : onServer(options.server, options));
  const call = checking(backend.call);
  return {
    scan: (paths = [], scanOptions = {}) => backend.scan([paths].flat(), scanOptions),
    ingest: (events) => call("ingest", { events: Array.isArray(events) ? events : [events] }),
    impact: (asset, rest) => call("impact", { ...rest, asset }),
    upstream: (asset, rest) => call("upstream", { ...rest, asset }),
    show: (asset, rest) => call("show", { ...rest, asset }),
    search: (text, rest) => call("search", { ...rest, text }),
    export: (rest = {}) => call("export", rest),
    exportEvents: (rest = {}) => call("exportEvents", rest),
    runs: (rest = {}) => call("runs", rest),
    refusedEvents: (rest = {}) => call("refusedEvents", rest),
    retire: (target) => call("retire", { ...target }),
    ...gateMethods(call, options.cwd),
    ...accessMethods(call),
    ...planMethods(call),
    ...contractMethods(call),
    ...causeMethods(call),
    ...privacyMethods(call),
    ...usageMethods(call),
    ...healthMethods(call, options.server === undefined ? undefined : (options.cwd ?? ".")),
    close: () => backend.close(),
  };
}

/** Checks each input against its operation's parameters, since callers need not be typed. */
export function checking(call: Call): Call {
  return async (name, input) => {
    const { parameters } = OPERATIONS[name];
    return call(name, parameters ? (checkInput(parameters, input) as Inputs[typeof name]) : input);
  };
}

/** The questions whose answers a file that was edited since the last scan could change. */
const QUESTIONS_THAT_CHECK_FILES = new Set<OperationName>([
  "impact",
  "upstream",
  "show",
  "search",
  "export",
  "plan",
  "why",
  "privacy",
  "unused",
  "health",
  "contracts",
  "glossary",
]);

async function onStore(options: OpenOptions): Promise<Backend> {
  const project = await (await import("./project.js")).openProject(options);
  const { store, cwd } = project;
  if (options.keepInMemory) {
    // The store gives the same answers, so a failure here costs only speed.
    await store.keepInMemory((error) =>
      process.emitWarning(`knockon cannot keep the graph in memory: ${String(error)}`),
    );
  }
  let local: Call | undefined;
  return {
    async call(name, input) {
      local ??= (await import("./local.js")).localCall(project);
      const checksFiles = options.checkFiles ?? !options.keepInMemory;
      if (checksFiles && QUESTIONS_THAT_CHECK_FILES.has(name)) {
        const { withUnscannedEdits } = await import("./unscanned.js");
        const call = local;
        return withUnscannedEdits(project, input, () => call(name, input));
      }
      return local(name, input);
    },
    scan: async (paths, scanOptions) =>
      (await import("./scan.js")).scan(store, paths, { ...scanOptions, cwd }),
    close: () => store.close(),
  };
}

async function onServer(server: string, { cwd, token }: OpenOptions): Promise<Backend> {
  const call = (await import("./remote.js")).remoteCall(server, token);
  return {
    async call(name, input) {
      if (!("events" in input && Array.isArray(input.events))) return call(name, input);
      const { redactOutgoingEvent } = await import("./outgoing-events.js");
      return call(name, { ...input, events: input.events.map(redactOutgoingEvent) });
    },
    async scan(paths, { dialect, target, vars, gone, onProgress }) {
      const { discover } = await import("../sources/discover.js");
      const { scanOnServer } = await import("./upload.js");
      const stored = await call("documents", {});
      const discovery = await discover(paths, {
        dialect,
        target,
        vars,
        gone,
        cwd,
        stored,
        keepsMissing: true,
      });
      return scanOnServer(call, discovery, (done) => onProgress?.({ step: "reading logs", done }));
    },
    close: async () => {},
  };
}
