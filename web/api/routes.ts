import type { OperationName } from "../../src/app/contract.js";

/** The operations that the app calls. A test holds these to the server's own table. */
export const ROUTES = {
  overview: ["GET", "/overview"],
  search: ["GET", "/search"],
  show: ["GET", "/show"],
  runs: ["GET", "/runs"],
  series: ["GET", "/series"],
  code: ["GET", "/code"],
  lineage: ["GET", "/lineage"],
  edges: ["GET", "/edges"],
  impact: ["GET", "/impact"],
  sql: ["POST", "/sql"],
  plan: ["POST", "/plan"],
  plans: ["GET", "/plans"],
  savedPlan: ["GET", "/saved-plan"],
  verify: ["POST", "/verify"],
  contracts: ["GET", "/contracts"],
  why: ["GET", "/why"],
  incidents: ["GET", "/incidents"],
  incident: ["GET", "/incident"],
  openIncident: ["POST", "/open-incident"],
  acknowledgeIncident: ["POST", "/acknowledge-incident"],
  resolveIncident: ["POST", "/resolve-incident"],
  addMissedConsumer: ["POST", "/missed-consumer"],
  privacy: ["GET", "/privacy"],
  label: ["POST", "/label"],
  erasures: ["GET", "/erasures"],
  erasure: ["GET", "/erasure"],
  openErasure: ["POST", "/erasure"],
  recordErasure: ["POST", "/erasure/evidence"],
  unused: ["GET", "/unused"],
  signOff: ["POST", "/sign-off"],
  signOffs: ["GET", "/sign-offs"],
} as const satisfies Partial<Record<OperationName, readonly ["GET" | "POST", string]>>;

export type Used = keyof typeof ROUTES;
