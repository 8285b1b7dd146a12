import type { Delivery, IncidentRecord, Responder } from "../../model/incident.js";

export interface Incident extends Omit<IncidentRecord, "tell"> {
  readonly status: "open" | "resolved";
  /** `overdue` is for an answer that came after its time, or has not come by it. */
  readonly tell: (Responder & { readonly overdue: boolean })[];
  readonly deliveries: Delivery[];
}

export interface OpenedIncident extends Incident {
  /** False when the same trouble already had an open incident, which this is. */
  readonly created: boolean;
}

export interface Deliveries {
  readonly delivered: Delivery[];
  /** They are kept, and tried again. */
  readonly waiting: Delivery[];
}
