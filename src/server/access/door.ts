import type { FastifyRequest } from "fastify";
import type { Rule } from "../../app/access/rules.js";
import type { Call } from "../../app/contract.js";
import { checking } from "../../app/knockon.js";
import { localCall } from "../../app/local.js";
import type { Project } from "../../app/questions.js";

declare module "fastify" {
  interface FastifyContextConfig {
    /** Who may use the route. Where credentials are required, a route without one is refused to all. */
    readonly rule?: Rule;
    /** Its name in the audit log. */
    readonly action?: string;
  }
}

/** The only way from a route to the store. */
export interface Door {
  projectFor(request: FastifyRequest): Project;
  callFor(request: FastifyRequest): Call;
  /** Adds to what the audit log will say of this request. */
  describe(request: FastifyRequest, details: object): void;
  close(): Promise<void>;
}

/** For loopback with no set-up. It adds nothing to a request. */
export function openDoor(project: Project): Door {
  const call = checking(localCall(project));
  return { projectFor: () => project, callFor: () => call, describe: () => {}, close: async () => {} };
}
