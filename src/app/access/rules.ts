import { type AuditEntry, type Caller, forbidden, type Mask, type Role } from "../../model/access.js";
import type { OperationName } from "../contract.js";

/** What can be less than whole about a caller's view. */
export type Restriction = "namespaces" | Mask;

export interface Rule {
  /** `anyone` needs no credential. */
  readonly roles: readonly Role[] | "anyone";
  /** It is safe and true under these restrictions, and is refused to a caller who has any other. */
  readonly worksUnder: readonly Restriction[];
  readonly audit?: AuditEntry["kind"];
  /** It counts against the rate limit for events. */
  readonly intake?: boolean;
}

export const ANY_VIEW: readonly Restriction[] = ["namespaces", "sql", "columns"];
const READERS: readonly Role[] = ["viewer", "editor", "admin"];
const EDITORS: readonly Role[] = ["editor", "admin"];

export function reads(...worksUnder: Restriction[]): Rule {
  return { roles: READERS, worksUnder };
}

function writes(...worksUnder: Restriction[]): Rule {
  return { roles: EDITORS, worksUnder, audit: "write" };
}

export const PUBLIC: Rule = { roles: "anyone", worksUnder: ANY_VIEW };
export const SIGNED_IN: Rule = { roles: ["ingest", ...READERS], worksUnder: ANY_VIEW };
export const READ = reads(...ANY_VIEW);
export const INTAKE: Rule = { ...writes(...ANY_VIEW), roles: ["ingest", ...EDITORS], intake: true };
const ADMIN: Rule = { roles: ["admin"], worksUnder: ["namespaces"] };

/** Every operation needs one. When in doubt, `reads()` or `writes()`: only a whole view may then use it. */
export const RULES: Readonly<Record<OperationName, Rule>> = {
  impact: READ,
  upstream: READ,
  show: READ,
  search: READ,
  export: READ,
  exportEvents: READ,
  exportProv: READ,
  runs: READ,
  overview: READ,
  describe: READ,
  lineage: READ,
  edges: READ,
  code: READ,
  series: READ,
  contracts: READ,
  why: READ,
  reruns: READ,
  sql: READ,
  // What is read only from a hidden namespace would look unused.
  unused: reads("sql", "columns"),
  refusedEvents: reads(),

  ingest: INTAKE,
  // A scan can take a column's classification away, and its mask with it.
  scan: writes("namespaces", "sql"),
  documents: { roles: EDITORS, worksUnder: ["namespaces", "sql"] },
  retire: writes(...ANY_VIEW),

  // A client's check would not find its own column among masked ones.
  surroundings: reads("namespaces", "sql"),
  signOffs: READ,
  signOff: { ...writes(...ANY_VIEW), audit: "sign-off" },

  // A plan is a notice to all whom a change reaches, so it is made and read whole.
  plan: writes("sql"),
  planPrediction: writes("sql"),
  plans: reads("sql", "columns"),
  savedPlan: reads("sql", "columns"),
  // Their evidence is what failed runs said.
  verify: writes(),
  defects: reads(),

  incidents: READ,
  incident: READ,
  openIncident: writes("namespaces", "sql"),
  acknowledgeIncident: writes(...ANY_VIEW),
  resolveIncident: writes(...ANY_VIEW),
  addMissedConsumer: writes(),
  deliverNotifications: writes(),

  privacy: { ...reads("namespaces", "sql"), audit: "privacy" },
  label: { ...writes("namespaces", "sql"), audit: "sign-off" },
  // An erasure that left out hidden copies would look complete.
  openErasure: writes("sql"),
  recordErasure: writes("sql"),
  erasure: { ...reads("sql"), audit: "privacy" },
  erasures: { ...reads("sql"), audit: "privacy" },

  // Its grades are of the whole estate, and a masked gap would change them.
  health: reads(),
  glossary: READ,
  reviews: READ,
  review: { ...writes("namespaces", "sql"), audit: "sign-off" },
  recordCheck: writes("sql"),

  whoami: SIGNED_IN,
  createToken: { ...ADMIN, audit: "write" },
  revokeToken: { ...ADMIN, audit: "write" },
  tokens: ADMIN,
  audit: { ...ADMIN, worksUnder: [] },
};

const WHY_NOT: Readonly<Record<Restriction, string>> = {
  namespaces: "This needs every namespace, and your access is limited to some.",
  sql: "This needs SQL text, which is masked for you.",
  columns: "This needs the names of sensitive columns, which are masked for you.",
};

export function restrictionsOf({ namespaces, mask = [] }: Caller): Restriction[] {
  return [...(namespaces ? ["namespaces" as const] : []), ...mask];
}

export function requireAllowed(caller: Caller, { roles, worksUnder }: Rule): void {
  if (roles === "anyone") return;
  if (!roles.includes(caller.role))
    throw forbidden(`The role ${caller.role} may not do this.`, `It takes ${roles.join(" or ")}.`);
  const unmet = restrictionsOf(caller).findLast((each) => !worksUnder.includes(each));
  if (unmet) throw forbidden(WHY_NOT[unmet]);
}
