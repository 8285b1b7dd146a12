import Fastify, { type FastifyInstance, LogController } from "fastify";
import type { AccessSettings } from "../app/access/callers.js";
import { PUBLIC, reads } from "../app/access/rules.js";
import { courierOf } from "../app/cause/courier.js";
import { openProject, type ProjectOptions } from "../app/project.js";
import type { Project } from "../app/questions.js";
import { horizonOf } from "../app/upkeep/upkeep.js";
import { KnockonError } from "../model/errors.js";
import { openDoor } from "./access/door.js";
import { type AccessOptions, accessSettings } from "./access/settings.js";
import { addApiRoutes } from "./api.js";
import { readBodies } from "./body.js";
import { sendError } from "./errors.js";
import { addIntakeRoutes } from "./intake.js";
import type { KafkaSettings } from "./kafka/settings.js";
import { foreignRequestError } from "./loopback.js";
import { addMarquezRoutes } from "./marquez/routes.js";
import { Metrics } from "./metrics.js";
import { keepPruning } from "./retention.js";
import { addWebRoutes } from "./web.js";

export interface ServerOptions extends ProjectOptions, AccessOptions {
  readonly port: number;
  readonly logLevel: string;
  readonly kafka?: KafkaSettings;
  /** How long to keep raw events and runs, such as `90d`. For ever by default. */
  readonly retain?: string;
}

export interface Server {
  readonly url: string;
  /** Each as `METHOD /path`, with whether it has an access rule. */
  readonly routes: ReadonlyMap<string, boolean>;
  /** Finishes the requests under way, and then closes the store. */
  close(): Promise<void>;
}

const REQUEST_TIMEOUT_MS = 60_000;
const DRAIN_TIMEOUT_MS = 20_000;
const IDLE_SWEEP_MS = 50;
/** Names in Marquez's paths are limited only by what Node takes as a request's head. */
const LONGEST_PATH_SEGMENT = 16_384;

export async function startServer({ host, port, logLevel, ...options }: ServerOptions): Promise<Server> {
  const { kafka, retain } = options;
  if (retain !== undefined) horizonOf(retain);
  const project = await openProject(options);
  const access = await accessSettings(project, { ...options, host }).catch(async (error) => {
    await project.store.close();
    throw error;
  });
  let draining = false;
  const metrics = new Metrics();
  const { app, routes } = await buildApp(project, access, metrics, logLevel, () => draining);
  const url = await app
    .listen({ host: host.replace(/[[\]]/g, ""), port })
    .catch(async (cause: NodeJS.ErrnoException) => {
      await project.store.close();
      if (cause.syscall !== "listen") throw cause;
      const reason = cause.code === "EADDRINUSE" ? "it is in use" : cause.code;
      const problem = `Cannot listen on port ${port} of ${host}: ${reason}.`;
      throw new KnockonError("cannot-listen", problem, "Choose another with --port; 0 takes a free one.", {
        cause,
      });
    });
  // Until it is in memory, the store answers.
  let fits = true;
  void project.store
    .keepInMemory((err) => {
      fits = false;
      app.log.error({ err }, "cannot keep the graph in memory");
    })
    .then(() => fits && !draining && app.log.info("the graph is in memory"));
  const stopDelivering = courierOf(project).keepDelivering((err) =>
    app.log.error({ err }, "cannot send notifications"),
  );
  const stopPruning = retain === undefined ? undefined : keepPruning(project, retain, app.log);
  const consumer =
    kafka && new (await import("./kafka/intake.js")).KafkaIntake(project, kafka, metrics, app.log);
  return {
    url,
    routes,
    async close() {
      stopDelivering();
      draining = true;
      app.log.info("draining");
      // A kept-alive connection would otherwise hold the server open after its last reply.
      const sweep = setInterval(() => app.server.closeIdleConnections(), IDLE_SWEEP_MS);
      const deadline = setTimeout(() => app.server.closeAllConnections(), DRAIN_TIMEOUT_MS);
      await Promise.all([app.close(), consumer?.stop(), stopPruning?.()]);
      clearInterval(sweep);
      clearTimeout(deadline);
      await project.store.close();
      app.log.info("stopped");
    },
  };
}

async function buildApp(
  project: Project,
  access: AccessSettings | undefined,
  metrics: Metrics,
  level: string,
  isDraining: () => boolean,
): Promise<{ app: FastifyInstance } & Pick<Server, "routes">> {
  const app = Fastify({
    logger: { level, stream: process.stderr },
    logController: new LogController({ disableRequestLogging: true }),
    // A logger for each request costs intake more than its request id is worth.
    childLoggerFactory: (logger) => logger,
    trustProxy: access?.proxies.length ? [...access.proxies] : false,
    requestTimeout: REQUEST_TIMEOUT_MS,
    return503OnClosing: false,
    frameworkErrors: sendError,
    routerOptions: {
      ignoreTrailingSlash: true,
      ignoreDuplicateSlashes: true,
      maxParamLength: LONGEST_PATH_SEGMENT,
    },
    ajv: {
      customOptions: {
        coerceTypes: false,
        removeAdditional: false,
        useDefaults: false,
        allowUnionTypes: true,
      },
    },
  });
  const releaseBody = readBodies(app);

  const routes = new Map<string, boolean>();
  app.addHook("onRoute", ({ method, url, config }) => {
    routes.set(`${method} ${url}`, config?.rule !== undefined);
  });
  app.addHook("onRequest", (request, _, done) => {
    const fix = "Send it again in a moment.";
    done(
      isDraining()
        ? new KnockonError("shutting-down", "The server is stopping.", fix)
        : access
          ? undefined
          : foreignRequestError(request.raw),
    );
  });
  // Unlike onResponse, this also runs when the client has gone.
  app.addHook("onSend", (request, reply, payload, done) => {
    releaseBody(request);
    reply.header("x-content-type-options", "nosniff");
    done(null, payload);
  });
  app.addHook("onResponse", (request, { statusCode: status, elapsedTime }, done) => {
    const route = request.routeOptions.url ?? "unknown";
    // The query of a login holds its code.
    const [method, url] = [request.method, route.startsWith("/auth/") ? route : request.url];
    metrics.countRequest(method, route, status, elapsedTime);
    const routine = (status < 400 && /^\/(healthz|metrics)$/.test(route)) || status === 201;
    request.log[routine ? "debug" : "info"]({ method, url, status, ms: Math.round(elapsedTime) }, "request");
    done();
  });
  app.setErrorHandler(sendError);
  app.setNotFoundHandler(({ method, url }) => {
    throw new KnockonError(
      "not-found",
      `There is no route ${method} ${url}.`,
      "/openapi.json lists the routes.",
    );
  });

  const door = access
    ? (await import("./access/guarded-door.js")).guardedDoor(app, project, access)
    : openDoor(project);
  app.addHook("onClose", () => door.close());
  app.get("/healthz", { config: { rule: PUBLIC } }, async () => {
    const revision = await project.store.revision();
    await project.store.checkWritable();
    return { status: "ok", revision };
  });
  app.get("/metrics", { config: { rule: reads("sql", "columns") } }, async (_, reply) => {
    reply.type(metrics.registry.contentType);
    return metrics.registry.metrics();
  });
  addIntakeRoutes(app, door, metrics);
  addApiRoutes(app, door, metrics);
  addMarquezRoutes(app, door);
  addWebRoutes(app);
  return { app, routes };
}
