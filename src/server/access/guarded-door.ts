import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { AuditLog, detailsOf } from "../../app/access/audit.js";
import { type AccessSettings, Callers } from "../../app/access/callers.js";
import { Guard } from "../../app/access/guard.js";
import { requireAllowed } from "../../app/access/rules.js";
import type { Project } from "../../app/questions.js";
import { type AuditEntry, type Caller, forbidden } from "../../model/access.js";
import { KnockonError } from "../../model/errors.js";
import { Cookie } from "./cookies.js";
import type { Door } from "./door.js";
import { addLoginRoutes } from "./login.js";
import { RateLimit } from "./rate-limit.js";

/** Another site's page cannot set a header without asking first, and this server never agrees. */
const CSRF_HEADER = "x-knockon-page";

interface Visit {
  caller?: Caller;
  details?: object;
  error?: string;
  /** It is in the audit log already, or is one of a flood. */
  logged?: boolean;
}

/** Every request shows a credential, is held to its route's rule and to a rate, and is audited. */
export function guardedDoor(app: FastifyInstance, project: Project, settings: AccessSettings): Door {
  const [callers, guard] = [new Callers(project, settings), new Guard(project)];
  const audit = new AuditLog(project.store, (err, entry) =>
    app.log.error({ err, entry }, "cannot write the audit log"),
  );
  const session = new Cookie("knockon-login", settings.publicUrl);
  const { requests, intake, refusals } = settings.limits;
  const [ofRequests, ofIntake] = [new RateLimit(requests), new RateLimit(intake)];
  const ofRefusals = new RateLimit(refusals);
  const visits = new WeakMap<FastifyRequest, Visit>();

  const note = (request: FastifyRequest, more: Visit): Visit => {
    const visit = { ...visits.get(request), ...more };
    visits.set(request, visit);
    return visit;
  };
  const callerOf = (request: FastifyRequest): Caller => {
    const caller = visits.get(request)?.caller;
    if (!caller) throw forbidden("A public route cannot read the store.");
    return caller;
  };

  async function identify(request: FastifyRequest): Promise<Caller> {
    const { authorization, origin } = request.headers;
    if (authorization !== undefined) {
      const token = /^bearer\s+(\S+)\s*$/i.exec(authorization)?.[1];
      if (!token) throw callers.unauthenticated("The Authorization header holds no bearer token.");
      return callers.withToken(token);
    }
    const secret = session.read(request);
    if (!secret || !settings.publicUrl)
      throw callers.unauthenticated("This server needs to know who you are.");
    const caller = await callers.withLogin(secret);
    note(request, { caller });
    const isOwnPage =
      CSRF_HEADER in request.headers && (!origin || origin === new URL(settings.publicUrl).origin);
    if (isOwnPage || request.method === "GET" || request.method === "HEAD") return caller;
    const fix = `Use the web app at ${settings.publicUrl}, or a token.`;
    throw new KnockonError("foreign-origin", "A login can write only from knockon's own pages.", fix);
  }

  function limit(rate: RateLimit, key: string, request: FastifyRequest, reply: FastifyReply): void {
    const excess = rate.take(key);
    if (!excess) return;
    note(request, { logged: !excess.isNews });
    reply.header("retry-after", excess.retryAfterSeconds);
    const problem = `That is more than the ${rate.perMinute} requests a minute that are allowed.`;
    throw new KnockonError("rate-limited", problem, `Try again in ${excess.retryAfterSeconds} s.`);
  }

  app.addHook("onRequest", async (request, reply) => {
    const { rule } = request.routeOptions.config;
    if (rule?.roles === "anyone") {
      if (rule.audit) limit(ofRequests, `from ${request.ip}`, request, reply);
      return;
    }
    reply.header("cache-control", "no-store");
    // Only failures count against an address, so they lock out nobody behind the same proxy.
    const caller = await identify(request).catch((error) => {
      const isRefusal = error instanceof KnockonError && !/^(store-|overloaded)/.test(error.code);
      if (isRefusal) limit(ofRefusals, request.ip, request, reply);
      throw error;
    });
    note(request, { caller });
    const key = caller.via === "login" ? caller.name : (caller.credential ?? "");
    limit(rule?.intake ? ofIntake : ofRequests, key, request, reply);
    if (request.is404) return;
    if (!rule) throw forbidden("This route has no access rule.", "That is a bug: please report it.");
    requireAllowed(caller, rule);
  });

  app.addHook("onError", async (request, _, error) => {
    const isKnown = error instanceof KnockonError;
    note(request, { error: isKnown ? error.code : "internal" });
    if (isKnown && /^(forbidden|unauthenticated|login-)/.test(error.code))
      note(request, { details: { ...visits.get(request)?.details, problem: error.problem } });
  });

  app.addHook("onSend", async (request, reply) => {
    const { rule, action = `${request.method} ${request.routeOptions.url ?? "unknown"}` } =
      request.routeOptions.config;
    const { caller, details, error, logged } = visits.get(request) ?? {};
    if (reply.statusCode === 401) reply.header("www-authenticate", 'Bearer realm="knockon"');
    const kind: AuditEntry["kind"] | undefined = [401, 403, 429].includes(reply.statusCode)
      ? "refusal"
      : rule?.audit;
    if (!kind || logged || (!caller && !error)) return;
    note(request, { logged: true });
    const entry = {
      ...{ kind, who: caller?.name, credential: caller?.credential, address: request.ip, action, error },
      details: details && detailsOf(details),
    };
    if (kind === "refusal" || rule?.intake || error) return audit.note(entry);
    // A write has been made by now, and its entry keeps waiting. A privacy answer is not given unrecorded.
    const recorded = audit.record(entry);
    await (kind === "privacy" ? recorded : recorded.catch(() => undefined));
  });

  if (settings.oidc && settings.publicUrl) {
    const site = { ...settings, oidc: settings.oidc, publicUrl: settings.publicUrl };
    addLoginRoutes(app, site, { callers, session, onLogin: (request, caller) => note(request, { caller }) });
  }
  return {
    projectFor: (request) => guard.projectFor(callerOf(request)),
    callFor: (request) => async (name, input) => {
      if (name === "audit") await audit.flush();
      return guard.callFor(callerOf(request))(name, input);
    },
    describe: (request, details) =>
      note(request, { details: { ...visits.get(request)?.details, ...details } }),
    close: () => audit.close(),
  };
}
