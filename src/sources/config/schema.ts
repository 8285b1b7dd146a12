import * as z from "zod";
import { appAddress } from "../../model/app-links.js";
import { DATASET_KINDS, TIERS } from "../../model/dataset.js";
import { DIALECT_NAMES, findDialect } from "../../model/platform.js";
import { VERDICTS } from "../../model/policy.js";
import { acceptancesSchema } from "./blind-spots.js";
import { duration } from "./duration.js";
import { glossarySchema } from "./glossary.js";
import { healthSchema } from "./health.js";
import { liveSourceKeys } from "./live.js";
import { notificationsSchema } from "./notifications.js";
import { privacyKeys } from "./privacy.js";

const text = z.string().min(1);
const texts = z.union([text, z.array(text)]);

/** How a declared edge's target depends on its source. */
export const EDGE_KINDS = ["copy", "transformation", "aggregation", "filter", "join"] as const;

const dialect = text
  .check((context) => {
    if (findDialect(context.value)) return;
    context.issues.push({ code: "invalid_value", values: [...DIALECT_NAMES], input: context.value });
  })
  .meta({ description: "The SQL dialect. A dbt manifest names its own.", examples: [...DIALECT_NAMES] });

/** Abbreviations are refused, although `Intl` takes some: they are what the setting is there to settle. */
function isTimeZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone: name });
    return name.includes("/") || name === "UTC";
  } catch {
    return false;
  }
}

const settings = {
  dialect: dialect.optional(),
  namespace: text
    .optional()
    .describe("Where the tables live, as OpenLineage names it. By default, the dialect."),
  default_database: text.optional().describe("The database of a table that SQL names without one."),
  default_schema: text.optional().describe("The schema of a table that SQL names without one."),
  environment: text.optional().describe("Such as production or dev. Environments never merge."),
  select_defines_table: z
    .boolean()
    .optional()
    .describe("A file that holds a bare SELECT defines the table that it is named after."),
  params: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("Values for the templates and placeholders in SQL files, such as `{{ params.x }}` or `${x}`."),
  time_zone: text
    .refine(isTimeZone, "is not a time zone. Use a name with a region, such as Asia/Kolkata, or UTC")
    .optional()
    .describe("The zone of a query log's times, where they have none or an abbreviation such as IST."),
  target: text.optional().describe("The dbt target to render for. By default, the profile's production one."),
  vars: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("dbt variables that outrank the project's, as `--vars` does."),
  exclude: texts.optional().describe("Globs of files and folders to leave out."),
};

const stewardship = {
  owner: texts.optional().describe("The team, or teams, to tell."),
  owners: texts.optional().describe("The same as `owner`."),
  tier: z.enum(TIERS).optional().describe("How much it matters."),
  freshness: duration.optional().describe("The promise that its data is never older than this, such as 24h."),
  domain: text.optional().describe("The part of the business that it belongs to. By default, its schema."),
  tags: texts.optional(),
  description: z.string().optional(),
  environment: text.optional(),
};

const source = z.strictObject({
  path: text.describe("A file, a folder or a glob, from the folder of this file."),
  ...settings,
});

const liveSource = z.strictObject({
  ...liveSourceKeys,
  namespace: settings.namespace,
  environment: settings.environment,
});

const dataset = z.union([
  text.describe("A dataset, by any unique dotted suffix."),
  z.strictObject({ namespace: text.optional(), name: text }),
]);

const columnsOfDataset = z.strictObject({
  dataset: text.describe("A dataset, by any unique dotted suffix."),
  namespace: text.optional(),
  columns: texts.optional().describe("Without these, any change to the dataset is a possible effect."),
});
const datasetOrColumns = z.union([text.describe("A whole dataset, or `dataset.column`."), columnsOfDataset]);

const rule = z.strictObject({
  match: texts.describe("A glob over dataset names. It may match any dotted suffix."),
  namespace: text.optional().describe("Match only in this namespace."),
  ...stewardship,
});

const consumer = z.strictObject({
  name: text,
  namespace: text.optional(),
  kind: z.enum(DATASET_KINDS).optional().describe("By default, application."),
  ...stewardship,
  url: text.optional(),
  reads: z.union([datasetOrColumns, z.array(datasetOrColumns).min(1)]).describe("What it depends on."),
});

const edge = z.strictObject({
  from: z.union([datasetOrColumns, z.array(datasetOrColumns).min(1)]),
  to: datasetOrColumns,
  kind: z.enum(EDGE_KINDS).optional().describe("For edges between columns. By default, transformation."),
  description: z.string().optional(),
});

const contacts = z
  .record(z.string(), texts)
  .describe("By channel: email, slack, ... `github` and `gitlab` name the users and teams who sign off.");

const verdict = z.enum(VERDICTS).optional();
const tierPolicy = z
  .union([
    z.enum(VERDICTS),
    z.strictObject({ breaks: verdict, blocked: verdict, changes: verdict, possible: verdict }),
  ])
  .optional();

const policy = z.strictObject({
  critical: tierPolicy.describe("The verdict for an effect on a critical asset. By default, block."),
  important: tierPolicy.describe("By default, block what breaks and warn of the rest."),
  informational: tierPolicy.describe("By default, block what breaks and warn of the rest."),
  contracts: verdict.describe("The verdict for a violated contract. By default, block."),
  privacy: verdict.describe("The verdict for a new readable copy of a classified column. By default, block."),
  max_affected: z.int().min(0).optional().describe("A change that affects more consumers than this blocks."),
  approvers: texts
    .optional()
    .describe("Owners who may sign off what has no owner. By default, any reviewer but the author."),
});

export const configSchema = z
  .strictObject({
    project: text
      .regex(/^[^:/\\]+$/, "must not hold a colon or a slash")
      .optional()
      .describe("A name, so that checkouts in different folders are one project in a shared store."),
    public_url: text
      .refine(appAddress, "must be an http or https URL, with no user, query or #")
      .optional()
      .describe("Where people reach the web app. Plans and incidents link to it."),
    ...settings,
    sources: z
      .array(z.union([text, source, liveSource]))
      .optional()
      .describe("What `knockon scan` reads when given no path."),
    assets: z.array(rule).optional().describe("Owners and tiers. Later rules outrank earlier ones."),
    owners: z.record(z.string(), contacts).optional().describe("How to reach each owner."),
    aliases: z
      .array(z.array(dataset).min(2))
      .optional()
      .describe("Each entry lists the names of one dataset. The first is shown."),
    consumers: z.array(consumer).optional().describe("Readers that no tool can see."),
    edges: z.array(edge).optional().describe("Lineage that no tool can see."),
    ...privacyKeys,
    glossary: glossarySchema
      .optional()
      .describe("Business terms and metrics, and the columns that hold them."),
    health: healthSchema.optional().describe("What is expected of the graph itself."),
    accepted_blind_spots: acceptancesSchema
      .optional()
      .describe("Blind spots that answers count and do not list. A check reads these from the base."),
    notifications: notificationsSchema.optional().describe("Whom incidents call on, and how."),
    policy: policy.optional().describe("How `knockon check` judges a change. It is read from the base."),
  })
  .meta({ title: "knockon.yml" });

export type ConfigData = z.infer<typeof configSchema>;

/** The content of knockon.schema.json. */
export function configJsonSchema(): object {
  return z.toJSONSchema(configSchema, { target: "draft-7" });
}
