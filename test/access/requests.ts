import { event, HR, RUNS, SHOP } from "./estate.js";

const K = "/api/knockon/v1";
const ASSETS = ["raw.orders", "raw.orders.amount", "mart.sales", "mart.back.cost", "mart.fed", "mart.copy"];
/** Misspelt, hidden, or hidden by a part of its name. None says `zq`, since an error may repeat the question. */
const STRAYS = ["pay", "own", "xq.pay", "report", "raw.orders.piimarx", "Takings", "sales", "nothing"];
const each = (key: string, more = {}) => [...ASSETS, ...STRAYS].map((value) => ({ [key]: value, ...more }));
const ONE = [{}];
const namespace = SHOP;
const EVENT = event(
  50,
  "shop-jobs/new",
  [{ namespace, name: "raw.orders" }],
  [{ namespace, name: "mart.new" }],
);
const dataset = (name: string) => ({ namespace, name });
const DATASETS = ["raw.orders", "mart.sales", "mart.back", "mart.fed"].map(dataset);
const JOBS = ["load", "back"].map((name) => ({ namespace: "shop-jobs", name }));
const RUN_IDS = Object.values(RUNS);
const NODES = [...DATASETS.map(({ name }) => `dataset:${SHOP}:${name}`), "job:shop-jobs:back"];

/**
 * For each route: who may use it, under which restrictions (`n`amespaces, masked `s`ql, masked `c`olumns), and
 * what to ask. It is written apart from the server's rules, so that a change to those must be made twice.
 */
export function requestsFor({ plan, digest, prediction, datasetVersion, jobVersion }) {
  const read = (under: string, inputs = ONE) => ({ roles: "viewer editor admin", under, inputs });
  const write = (under: string, inputs = ONE) => ({ roles: "editor admin", under, inputs });
  const admin = (under: string, inputs = ONE) => ({ roles: "admin", under, inputs });
  const intake = (inputs) => ({ roles: "ingest editor admin", under: "nsc", inputs });
  const anyone = { roles: "nobody ingest viewer editor admin", under: "nsc", inputs: ONE };
  const incidents = [{ id: "INC-1" }, { id: "INC-2" }, { id: "INC-3" }];
  const reference = "DSR-1";
  return {
    "GET /": anyone,
    "GET /web/app.js": anyone,
    "GET /web/app.css": anyone,
    "GET /web/icon.svg": anyone,
    "GET /healthz": anyone,
    "GET /openapi.json": anyone,
    "GET /metrics": read("sc"),
    "POST /api/v1/lineage": intake([EVENT]),
    "POST /api/v1/lineage/batch": intake([[EVENT]]),
    [`POST ${K}/ingest`]: intake([{ events: [EVENT] }]),

    [`GET ${K}/impact`]: read("nsc", [...each("asset"), ...each("asset", { change: "drop" })]),
    [`GET ${K}/upstream`]: read("nsc", each("asset")),
    [`GET ${K}/show`]: read("nsc", [...each("asset"), { asset: "mart.sales.total", asOf: "0s" }]),
    [`GET ${K}/search`]: read(
      "nsc",
      ["a", "q", "pii", "wage", "people", "xq.pay"].map((text) => ({ text })),
    ),
    [`GET ${K}/export`]: read("nsc", [{}, { asset: "raw.orders" }]),
    [`GET ${K}/export/openlineage`]: read("nsc"),
    [`GET ${K}/export/prov`]: read("nsc"),
    [`GET ${K}/runs`]: read("nsc", [
      {},
      ...each("asset"),
      ...RUN_IDS.map((run) => ({ run })),
      { job: "xqfeed" },
    ]),
    [`GET ${K}/overview`]: read("nsc"),
    [`GET ${K}/lineage`]: read("nsc", each("asset")),
    [`GET ${K}/edges`]: read("nsc", [
      { asset: "mart.copy", from: `${SHOP}::mart.sales` },
      { asset: `${SHOP}::mart.sales`, from: "raw.orders" },
      { asset: "mart.back", from: "pay" },
    ]),
    [`GET ${K}/code`]: read("nsc", each("asset")),
    [`GET ${K}/describe`]: read("nsc", each("asset")),
    [`GET ${K}/series`]: read("nsc", each("asset")),
    [`GET ${K}/contracts`]: read("nsc"),
    [`GET ${K}/why`]: read("nsc", each("asset")),
    [`GET ${K}/reruns`]: read(
      "nsc",
      RUN_IDS.map((run) => ({ run })),
    ),
    [`GET ${K}/glossary`]: read("nsc", [{}, { term: "Takings" }, { term: "xqterm" }]),
    [`GET ${K}/reviews`]: read("nsc"),
    [`GET ${K}/health`]: read(""),
    [`GET ${K}/unused`]: read("sc"),
    [`GET ${K}/refused-events`]: read(""),
    [`POST ${K}/sql`]: read("nsc", [{ text: "select a from t" }]),
    [`POST ${K}/surroundings`]: read("ns", [{ endings: ["orders", "sales", "pay", "own", "back"], own: [] }]),
    [`GET ${K}/sign-offs`]: read("nsc", [{ digest }]),
    [`GET ${K}/privacy`]: read("ns", [{}, ...each("asset")]),
    [`GET ${K}/erasure`]: read("s", [{ reference }]),
    [`GET ${K}/erasures`]: read("s"),
    [`GET ${K}/plans`]: read("sc"),
    [`GET ${K}/saved-plan`]: read("sc", [{ plan }]),
    [`GET ${K}/defects`]: read(""),
    [`GET ${K}/incidents`]: read("nsc"),
    [`GET ${K}/incident`]: read("nsc", incidents),

    [`GET ${K}/documents`]: write("ns"),
    [`POST ${K}/scan`]: write("ns", [
      { documents: [], eventFiles: [], scopes: [], notices: [], passedOver: 0 },
    ]),
    [`POST ${K}/retire`]: write("nsc", [{ job: "old", at: "2001-01-01" }, { job: "xqfeed" }]),
    [`POST ${K}/sign-off`]: write("nsc", [{ digest, owner: "sales", reason: "r", via: "command" }]),
    [`POST ${K}/checks`]: write("s", [{ digest, breaking: [] }]),
    [`POST ${K}/reviews`]: write("ns", [
      { from: "mart.back", to: "mart.loose", decision: "confirm", owner: "sales" },
    ]),
    [`POST ${K}/plan`]: write("s", [{ asset: "raw.orders.amount" }]),
    [`POST ${K}/plan/prediction`]: write("s", [prediction]),
    [`POST ${K}/verify`]: write("", [{ plan }]),
    [`POST ${K}/open-incident`]: write("ns", [
      { asset: "raw.orders" },
      { asset: "raw.orders", run: RUNS.own },
    ]),
    [`POST ${K}/acknowledge-incident`]: write(
      "nsc",
      incidents.map((id) => ({ ...id, owner: "sales" })),
    ),
    [`POST ${K}/resolve-incident`]: write("nsc", [{ id: "INC-3" }]),
    [`POST ${K}/missed-consumer`]: write("", [{ id: "INC-1", consumer: "mart.old" }]),
    [`POST ${K}/deliver-notifications`]: write(""),
    [`POST ${K}/label`]: write("ns", [{ asset: "mart.copy.piimark", decision: "confirm", reason: "r" }]),
    [`POST ${K}/erasure`]: write("s", [{ asset: "raw.orders.piimark", reference }]),
    [`POST ${K}/erasure/evidence`]: write("s", [
      { reference, item: "mart.copy", outcome: "erased", evidence: "e" },
    ]),

    [`GET ${K}/whoami`]: { ...anyone, roles: "ingest viewer editor admin" },
    [`POST ${K}/tokens`]: admin("n", [{ name: "spare", role: "viewer", namespaces: [SHOP] }]),
    [`GET ${K}/tokens`]: admin("n"),
    [`POST ${K}/revoke-token`]: admin("n", [{ id: "spare" }]),
    [`GET ${K}/audit`]: admin(""),

    "GET /api/v1/namespaces": read("nsc"),
    "GET /api/v1/namespaces/:namespace": read("nsc", [{ namespace }]),
    "GET /api/v1/sources": read("nsc"),
    "GET /api/v1/sources/:name": read("nsc", [{ name: SHOP }]),
    "GET /api/v1/namespaces/:namespace/datasets": read("nsc", [{ namespace }]),
    "GET /api/v1/namespaces/:namespace/datasets/:name": read("nsc", DATASETS),
    "GET /api/v1/namespaces/:namespace/datasets/:name/versions": read("nsc", DATASETS),
    "GET /api/v1/namespaces/:namespace/datasets/:name/versions/:id": read("nsc", [
      { ...dataset("mart.fed"), id: datasetVersion },
    ]),
    "GET /api/v1/jobs": read("nsc"),
    "GET /api/v1/namespaces/:namespace/jobs": read("nsc", [{ namespace }, { namespace: "shop-jobs" }]),
    "GET /api/v1/namespaces/:namespace/jobs/:name": read("nsc", JOBS),
    "GET /api/v1/namespaces/:namespace/jobs/:name/runs": read("nsc", JOBS),
    "GET /api/v1/namespaces/:namespace/jobs/:name/versions": read("nsc", JOBS),
    "GET /api/v1/namespaces/:namespace/jobs/:name/versions/:id": read("nsc", [
      { ...JOBS[1], id: jobVersion },
    ]),
    "GET /api/v1/jobs/runs/:id": read(
      "nsc",
      RUN_IDS.map((id) => ({ id })),
    ),
    "GET /api/v1/jobs/runs/:id/facets": read(
      "",
      RUN_IDS.map((id) => ({ id })),
    ),
    "GET /api/v1/events/lineage": read(""),
    "GET /api/v1/tags": read("nsc"),
    "GET /api/v1/search": read("nsc", [{ q: "%" }]),
    "GET /api/v1/lineage": read(
      "nsc",
      NODES.map((nodeId) => ({ nodeId })),
    ),
    "GET /api/v1/column-lineage": read(
      "nsc",
      NODES.map((nodeId) => ({ nodeId, withDownstream: true })),
    ),
    "GET /api/v1/runlineage/upstream": read(
      "nsc",
      RUN_IDS.map((runId) => ({ runId })),
    ),
  };
}

/** Each is asked twice: of something hidden, and of something like it that does not exist. */
export const PROBES = [
  `${K}/show?asset=zq.pay`,
  `${K}/impact?asset=${HR}::zq.pay.zqwage`,
  `${K}/show?asset=zqalias`,
  `${K}/impact?asset=zqterm`,
  `${K}/search?text=zqwords`,
  `${K}/runs?job=zqpayroll`,
  `/api/v1/namespaces/${encodeURIComponent(HR)}`,
  `/api/v1/namespaces/${encodeURIComponent(HR)}/datasets/zq.pay`,
  "/api/v1/namespaces/zqjobs/jobs/zqpayroll",
  "/api/v1/namespaces/zqjobs/jobs/zqpayroll/versions",
  "/api/v1/lineage?nodeId=job:zqjobs:zqpayroll",
];
