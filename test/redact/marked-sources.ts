/** A project with markers in every format that `scan` reads, and in every dialect. */
import { runEvent } from "../support/workspace.js";
import { brokenEvents, markedEvents, WAREHOUSE } from "./marked-events.js";
import { plant } from "./marker.js";
import { SQL_POSITIONS } from "./sql-positions.js";

const LOGIN = "postgres://etl:§@warehouse:5432";
const SIGNED = "https://shop.blob.core.windows.net/raw/a.csv?sv=2024-11-04&sig=§";
const QUERY = "select id, pgp_sym_encrypt(email, '§') as email from raw.orders";
const lines = (values: readonly unknown[]) => values.map((value) => JSON.stringify(value)).join("\n");
const positions = SQL_POSITIONS.map(({ dialect, sql }, index) => ({ dialect, index, sql: sql("§") }));
export const MARKED_DIALECTS = [...new Set(positions.map(({ dialect }) => dialect))];

const CONFIG = {
  project: "shop",
  sources: [
    { path: "warehouse", dialect: "postgres", namespace: LOGIN, params: { key: "§" } },
    ...MARKED_DIALECTS.map((dialect) => ({
      path: `dialects/${dialect}`,
      dialect,
      namespace: `${dialect}://own`,
    })),
    { path: "other", dialect: "postgres", namespace: WAREHOUSE },
  ],
  assets: [{ match: "mart.*", owner: "finance", tier: "critical", description: `See ${SIGNED}` }],
  owners: { finance: { slack: "https://hooks.slack.com/services/T0/B0/§" } },
  classifications: [{ match: "raw.orders", columns: "email", label: "pii" }],
  aliases: [["mart.secure", { namespace: "s3://id:§@lake", name: "secure?sig=§" }]],
  consumers: [{ name: SIGNED, kind: "export", reads: ["mart.secure"] }],
  edges: [
    { from: { namespace: LOGIN, dataset: "raw.orders" }, to: { namespace: LOGIN, dataset: "crm.orders" } },
  ],
};

const TABLEAU = `<?xml version='1.0'?>
<workbook source-build='2023.1'><datasources><datasource name='d' caption='People'><connection class='federated'>
  <named-connections>
    <named-connection name='pg'><connection class='postgres' server='bi:§@warehouse' dbname='shop' password='§'/></named-connection>
    <named-connection name='csv'><connection class='textscan' directory='${SIGNED.replace("&", "&amp;")}' filename='a.csv'/></named-connection>
  </named-connections>
  <relation connection='pg' name='Query' type='text'>${QUERY}</relation><relation connection='csv' name='a' table='[a#csv]' type='table'/>
  <metadata-records><metadata-record class='column'><remote-name>id</remote-name><local-name>[id]</local-name><parent-name>[Query]</parent-name></metadata-record></metadata-records>
  </connection><column caption='Link' name='[c]'><calculation formula='"https://example.com/?token=§&amp;id=" + [id]'/></column>
</datasource></datasources><worksheets/></workbook>`;

const powerQuery = (name: string, source: string) => ({
  [`other/Shop.SemanticModel/definition/tables/${name}.tmdl`]: `table ${name}\n\tcolumn id\n\t\tsourceColumn: id\n\n\tpartition p = m\n\t\tmode: import\n\t\tsource =\n\t\t\t\t${source}\n`,
});

/** By the title of the format that reads them. */
const FILES = {
  "knockon.yml": { "knockon.yml": JSON.stringify(CONFIG) },
  "SQL files": {
    "warehouse/raw.sql": `create table raw.orders (id int, amount int, email text);
      insert into raw.orders values (1, 2, '§');\ncopy raw.orders from stdin;\n1\t2\t§\n\\.\n`,
    "warehouse/secure.sql": `create table mart.secure as ${QUERY};`,
    "warehouse/load.sql": `copy raw.orders from '${SIGNED}'; copy mart.secure to 's3://id:§/§@lake/out.csv';`,
    "warehouse/template.sql": `create table mart.keyed as select pgp_sym_encrypt(email, '{{ key }}') as email from raw.orders`,
    "warehouse/routine.sql": `create procedure etl.fill() language plpgsql as $$ begin insert into mart.secure ${QUERY}; end $$`,
    ...Object.fromEntries(
      positions.map(({ dialect, index, sql }) => [`dialects/${dialect}/${index}.sql`, sql]),
    ),
  },
  "dbt projects and artifacts": {
    "other/dbt/dbt_project.yml": "name: shop\nprofile: shop\nvars: { key: § }",
    "other/dbt/profiles.yml":
      "shop: { target: prod, outputs: { prod: { type: postgres, host: warehouse, password: §, dbname: shop, schema: dbt } } }",
    "other/dbt/seeds/people.csv": "id,name\n1,§\n",
    "other/dbt/models/secure.sql": `{{ config(pre_hook="set app.secret = '§'") }}
      select pgp_sym_encrypt(email, '{{ var("key") }}') as email from raw.orders`,
    "other/dbt/models/models.yml": JSON.stringify({
      models: [{ name: "secure", description: `From ${LOGIN}`, meta: { api_key: "§" } }],
      exposures: [{ name: "board", type: "dashboard", url: SIGNED, depends_on: ["ref('secure')"] }],
    }),
    "other/artifacts/manifest.json": JSON.stringify({
      metadata: {
        dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json",
        ...{ adapter_type: "postgres", project_name: "built", env: { ANY: "§" } },
      },
      nodes: {
        "model.built.m": {
          ...{
            resource_type: "model",
            unique_id: "model.built.m",
            name: "m",
            database: "shop",
            schema: "built",
          },
          ...{ raw_code: QUERY, compiled_code: QUERY, columns: { id: { name: "id", meta: { token: "§" } } } },
        },
      },
    }),
    "other/artifacts/run_results.json": JSON.stringify({
      metadata: {
        dbt_schema_version: "https://schemas.getdbt.com/dbt/run-results/v6.json",
        ...{ generated_at: "2024-05-01T06:00:00Z", invocation_id: "i" },
      },
      results: [
        { unique_id: "model.built.m", status: "error", message: "Key (id)=(§) exists", compiled_code: QUERY },
      ],
      args: { vars: { key: "§" } },
    }),
  },
  LookML: {
    "other/looker/shop.model.lkml": 'connection: "warehouse"\ninclude: "*.view"\nexplore: people {}',
    "other/looker/people.view.lkml": `view: people { derived_table: { sql: ${QUERY} ;; }
      dimension: id { link: { url: "${SIGNED}" } } dimension: card { sql: pgp_sym_decrypt(\${TABLE}.email, '§') ;; } }`,
  },
  "Tableau workbooks": { "other/People.twb": TABLEAU },
  "Power BI projects": {
    ...powerQuery("Odbc", `Odbc.Query("dsn=warehouse;pwd=§", "${QUERY}")`),
    ...powerQuery("Web", `Json.Document(Web.Contents("${SIGNED}", [Headers = [Authorization = "§"]]))`),
    ...powerQuery(
      "Unknown",
      'Table.AddColumn(Acme.Feed("host=db;password=§"), "id", each Acme.Get([a], [ApiKey = "§"]))',
    ),
  },
  "ODCS data contracts": {
    "other/secure.odcs.yaml": JSON.stringify({
      ...{ apiVersion: "v3.1.0", kind: "DataContract", id: "files", version: "1.0.0", status: "active" },
      servers: [{ server: "production", type: "azure", location: SIGNED, format: "csv" }],
      schema: [
        { name: "a", description: `From ${LOGIN}`, quality: [{ type: "sql", query: QUERY, mustBe: 0 }] },
      ],
    }),
  },
  "Metabase's API replies": {
    "other/metabase/api/database/1/metadata.json": JSON.stringify({
      ...{ id: 1, engine: "postgres", auto_run_queries: true, tables: [] },
      details: { host: "warehouse", dbname: "shop", password: "§", "additional-options": "sslpassword=§" },
    }),
    "other/metabase/api/card.json": JSON.stringify([
      {
        id: 1,
        name: "People",
        description: SIGNED,
        dataset_query: { database: 1, type: "native", native: { query: QUERY } },
      },
    ]),
  },
  "information_schema.columns exports": {
    "other/columns.csv": `table_schema,table_name,column_name,ordinal_position,data_type,column_default,comment
raw,keys,id,1,text,'§',Filled from ${LOGIN}\n`,
  },
  "query logs": Object.fromEntries(
    MARKED_DIALECTS.map((own) => [
      `dialects/${own}/queries.jsonl`,
      lines(
        positions
          .filter(({ dialect }) => dialect === own)
          .concat({ sql: "select id from app.users where email = '§' -- §" })
          .map(({ sql }) => ({
            query_text: sql,
            start_time: "2024-05-01T06:00:00Z",
            user: "ann",
            tag: "token=§",
          }))
          .reverse(),
      ),
    ]),
  ),
  "OpenLineage events": {
    "other/events.jsonl": [lines(markedEvents(100, "a file")), ...brokenEvents("a file")].join("\n"),
    "dialects/ansi/events.jsonl": lines(
      positions.map(({ dialect, index, sql }) => ({
        ...runEvent("any", [], [], { run: 1000 + index }),
        job: { namespace: "dialects", name: `${dialect} ${index}`, facets: { sql: { query: sql, dialect } } },
      })),
    ),
  },
};

export const MARKED_FORMATS: Record<string, Record<string, string>> = Object.fromEntries(
  Object.entries(FILES).map(([title, files]) => [title, plant(files, title)]),
);

export const MARKED_FILES: Record<string, string> = Object.assign(
  // No reader takes these.
  plant(
    { "other/load.sh": "PGPASSWORD=§ psql -c 'select * from raw.orders'", "other/.env": "A=§" },
    "unread files",
  ),
  ...Object.values(MARKED_FORMATS),
);
