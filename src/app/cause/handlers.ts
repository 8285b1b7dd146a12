import type { Handlers } from "../operation.js";
import { courierOf } from "./courier.js";
import { acknowledge, incidentWithId, listIncidents, openIncident, resolve } from "./incidents.js";
import { addMissedConsumer } from "./missed.js";
import type { CauseInputs } from "./operations.js";
import { reruns, why } from "./questions.js";

export const HANDLERS: Handlers<keyof CauseInputs> = {
  why,
  reruns,
  openIncident,
  incidents: listIncidents,
  incident: (project, { id }) => incidentWithId(project, id),
  acknowledgeIncident: acknowledge,
  resolveIncident: resolve,
  addMissedConsumer,
  deliverNotifications: (project) => courierOf(project).flush(),
};
