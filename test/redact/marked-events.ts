/** OpenLineage events with a marker wherever a producer is known to put a secret or a row's value. */
import { runEvent } from "../support/workspace.js";
import { plant } from "./marker.js";

export const WAREHOUSE = "postgres://warehouse:5432";
const LOGIN = "postgres://etl:§@warehouse:5432";
const SIGNED = "sv=2024-11-04&se=2030-01-01&sp=r&sig=§";
const ORDERS = { namespace: LOGIN, name: "raw.orders" };

const RUN_FACETS = {
  environmentVariables: { environmentVariables: [{ name: "ANY_NAME", value: "§" }] },
  "environment-properties": { "environment-properties": { mountPoints: [{ source: "§" }] } },
  executionParameters: { parameters: [{ key: "customer", value: "§" }] },
  spark_properties: { properties: { "spark.app.name": "load", "spark.executorEnv.ANY": "§" } },
  "spark.logicalPlan": { plan: [{ class: "Literal", value: "§" }] },
  spark_unknown: { output: { description: { options: { any: "§" } } } },
  debug: { logs: ["§"] },
  hive_properties: { properties: { any: "§" } },
  trino_metadata: { query_id: "q", query_plan: "Filter[email = '§']" },
  bigQueryJob: { cached: false, properties: '{"queryParameters": ["§"]}' },
  airflow: {
    dag: { dag_id: "shop" },
    dagRun: { conf: { customer: "§" } },
    task: { task_id: "load", bash_command: "load §", op_kwargs: { any: "§" } },
  },
  airflowDagRun: { dagRun: { conf: { customer: "§" } } },
  unknownSourceAttribute: { unknownItems: [{ properties: { env: { ANY: "§" } } }] },
  parent: {
    run: {
      runId: "parent",
      facets: { environmentVariables: { environmentVariables: [{ name: "A", value: "§" }] } },
    },
    job: { namespace: "https://ci:§@airflow.example.com", name: "shop" },
  },
  extractionError: {
    errors: [{ errorMessage: "cannot parse: create user a password '§'", task: "select '§' from t" }],
  },
  tags: { tags: [{ key: "api_key", value: "§" }] },
  ours: {
    ...{ apiKey: "§", credentials: { any: "§" }, env: { ANY: "§" }, argv: ["load", "--token", "§"] },
    ...{ headers: [{ name: "Authorization", value: "§" }], json: '{"password": "§"}' },
    ...{ query: "select 1 from t where email = '§'", [`https://files.example.com/a?${SIGNED}`]: 1 },
  },
};

const JOB_FACETS = {
  sourceCodeLocation: {
    url: "https://oauth2:§@git.example.com/etl.git",
    repoUrl: "https://§@git.example.com/etl.git?private_token=§",
  },
  sourceCode: { language: "python", sourceCode: 'connect("db", "etl", "§")' },
  documentation: { description: "Connects with password=§" },
  sql: { query: "insert into mart.loaded select amount from raw.orders where email = '§' -- §" },
};

const ERRORS = [
  `cannot connect to ${LOGIN}/shop`,
  "login failed: Server=db;User ID=sa;Password=§;",
  "401 for Authorization: Bearer §",
  'duplicate key value violates unique constraint "u"\nDETAIL:  Key (email)=(§) already exists.',
  "DETAIL:  Failing row contains (1, §).",
  'invalid input syntax for type integer: "§"',
  "Duplicate entry '§' for key 'email'",
  "Numeric value '§' is not recognized",
  "[SQL: insert into t values (?)]\n[parameters: ('§',)]",
  "syntax error\nLINE 1: alter user etl pasword '§'",
  'Traceback (most recent call last):\n  File "load.py", line 3, in <module>\n    connect("db", "§")\nError',
];

const NAMES = [
  { namespace: "jdbc:sqlserver://db:1433;user=sa;password=§", name: "dbo.returns" },
  { namespace: "jdbc:postgresql://db/shop?user=etl&password=§", name: "public.refunds" },
  { namespace: "jdbc:oracle:thin:etl/§@db:1521:shop", name: "SHOP.STOCK" },
  { namespace: "abfss://raw@shop.dfs.core.windows.net", name: `orders.csv?${SIGNED}` },
  { namespace: "s3://lake", name: "a.csv?X-Amz-Credential=§&X-Amz-Signature=§" },
  { namespace: "s3://id:§", name: "§@lake/b.csv" },
  { namespace: "https://api.example.com", name: "rates?access_token=head.body.§" },
];

function loaded() {
  const from = {
    ...ORDERS,
    field: "amount",
    transformations: [{ description: "if(email = '§', 0, amount)" }],
  };
  const facets = {
    schema: { fields: [{ name: "amount" }, { name: "password", type: "struct<token:string>" }] },
    columnLineage: { fields: { amount: { inputFields: [from] }, password: { inputFields: [from] } } },
    dataSource: { name: LOGIN, uri: `${LOGIN}?sslpassword=§` },
    catalog: { warehouseUri: "s3://id:§@lake", catalogProperties: { "s3.secret-access-key": "§" } },
    symlinks: { identifiers: [{ namespace: "s3://lake", name: `loaded?${SIGNED}`, type: "LOCATION" }] },
    dataQualityAssertions: {
      assertions: [{ assertion: "unique", success: true, content: "select '§' from t" }],
    },
  };
  const outputFacets = {
    subset: { outputCondition: { type: "location", locations: [`s3://lake/day?${SIGNED}`] } },
  };
  return { namespace: LOGIN, name: "mart.loaded", facets, outputFacets };
}

/** `firstRun` keeps apart the runs that come by different ways. */
export function markedEvents(firstRun: number, way: string): object[] {
  let run = firstRun;
  const event = (job, inputs, outputs, options = {}) =>
    runEvent(job, inputs, outputs, { run: run++, ...options });
  const failed = (message, facets = {}) =>
    event("flaky", [ORDERS], ["mart.flaky"], {
      type: "FAIL",
      facets: { ...facets, errorMessage: { message, stackTrace: message } },
    });
  const load = event("load", [ORDERS], [loaded()], { facets: RUN_FACETS });
  const tested = NAMES.map((name) => ({ ...name, inputFacets: { dataQualityMetrics: { rowCount: 3 } } }));
  const prompt = { namespace: "prompt://support", name: "answer", facets: { ours: { text: "§" } } };
  const [start, end] = [
    event("chat", [prompt], [], { type: "START" }),
    event("chat", [], [], { type: "FAIL" }),
  ];
  const unmarked = { ...end, run: { ...start.run, facets: { errorMessage: { message: "refused §" } } } };
  const repeated = plant("§", `${way}: a variable that an error repeats`);
  const variables = { environmentVariables: [{ name: "DB_PASSWORD", value: repeated }] };
  return plant(
    [
      { ...load, job: { ...load.job, facets: JOB_FACETS } },
      event(`copy ${LOGIN}`, tested, ["mart.gathered"]),
      event("export", ["mart.loaded"], NAMES.slice(3, 5)),
      ...ERRORS.map((message) => failed(message)),
      failed(`wrong: ${repeated}`, { environmentVariables: variables }),
      ...[start, unmarked],
      { eventTime: load.eventTime, job: { namespace: "scheduler", name: "declared", facets: JOB_FACETS } },
      { eventTime: load.eventTime, dataset: { ...ORDERS, facets: { ours: { token: "§", rows: 5 } } } },
      // These are refused.
      { ...load, eventTime: `see ${LOGIN}` },
      { email: "§", name: "§" },
      "§",
    ],
    way,
  );
}

/** What is not even JSON. */
export function brokenEvents(way: string): string[] {
  const whole = JSON.stringify(runEvent("load", [ORDERS], [], { facets: RUN_FACETS }));
  return plant([whole.slice(0, -20), '{"eventTime": §}', "§,ann@example.com"], way);
}
