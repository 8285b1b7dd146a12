import { Command, Option } from "commander";
import { packageVersion } from "../app/installation.js";
import { printable } from "../report/escape.js";
import { commandsOf, DIALECT, FULL, formatOption, TARGET, VARS } from "./define.js";
import { defineAccessCommands } from "./definitions/access.js";
import { defineCauseCommands, impactOrReruns } from "./definitions/cause.js";
import { defineCiCommands } from "./definitions/ci.js";
import { defineContractCommands } from "./definitions/contracts.js";
import { defineGateCommands } from "./definitions/gate.js";
import { defineHealthCommands } from "./definitions/health.js";
import { definePlanCommands } from "./definitions/plan.js";
import { definePrivacyCommands } from "./definitions/privacy.js";
import { defineUpkeepCommands } from "./definitions/upkeep.js";
import { defineUsageCommands } from "./definitions/usage.js";

const questions = (): Promise<typeof import("./commands/questions.js")> => import("./commands/questions.js");
const project = (): Promise<typeof import("./commands/project.js")> => import("./commands/project.js");
const history = (): Promise<typeof import("./commands/history.js")> => import("./commands/history.js");

export function buildProgram(): Command {
  const program = new Command("knockon")
    .description("Column-level data lineage: what breaks if I change this, and who must know?")
    .version(packageVersion())
    .option(
      "--db <file|url>",
      "a SQLite file or postgres:// URL (default: KNOCKON_DB, or .knockon/lineage.db)",
    )
    .option("--server <url>", "use a running `knockon serve` in place of a store, with KNOCKON_TOKEN")
    .option("--json", "print the result as JSON")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(`knockon: ${usageError(text)}\n`) })
    .addHelpText("after", "\nStart with `knockon demo`, or with `knockon scan .` in your project.")
    .exitOverride();

  const commands = commandsOf(program);
  const { add, addOperation } = commands;
  add(
    "demo [story]",
    "Try the bundled example, with no set-up; it ends with a list of its stories",
    async () => (await import("./commands/demo.js")).demo,
  ).option("--open", "serve the example, and open it in the web app");
  add("init", "Look at this folder and write a knockon.yml", async () => (await project()).init).option(
    "--force",
    "replace the knockon.yml that is there",
  );
  add(
    "scan [paths...]",
    "Take in SQL, dbt, logs, BI files, databases, events and config",
    async () => (await project()).scan,
  )
    .option(...DIALECT)
    .option(...TARGET)
    .option(...VARS)
    .option(
      "--gone <source>",
      "a path, address or repository that is gone for good: remove the lineage kept for it (may be repeated)",
      (source: string, earlier: string[] = []) => [...earlier, source],
    )
    .option(...FULL);
  add(
    "sql <file>",
    "One script's lineage, with nothing stored (- is standard input)",
    async () => (await project()).sql,
  ).option(...DIALECT);
  addOperation("impact [asset]", "impact", async () => impactOrReruns)
    .option("--run <id>", "list the runs that consumed what this run wrote, in the order for reruns")
    .option("--partition <name>", "the same for a partition of the asset, such as day=2024-05-01")
    .option("--dataset-version <name>", "the same for a version of the asset")
    .addOption(formatOption("text", "markdown", "csv", "html", "json"))
    .option(...FULL);
  addOperation("upstream <asset>", "upstream", async () => (await questions()).upstream).option(...FULL);
  addOperation("show <asset>", "show", async () => (await questions()).show).option(...FULL);
  addOperation("search <text...>", "search", async () => (await questions()).search);
  addOperation("export [asset]", "export", async () => (await import("./commands/export.js")).exportGraph)
    .addOption(formatOption("json", "csv", "mermaid", "dot", "openlineage", "prov"))
    .option("--columns", "draw columns in Mermaid and DOT, and not only datasets");
  defineGateCommands(commands);
  defineContractCommands(commands);
  defineCiCommands(commands);
  definePlanCommands(commands);
  defineCauseCommands(commands);
  definePrivacyCommands(commands);
  defineUsageCommands(commands);
  defineHealthCommands(commands);
  defineAccessCommands(commands);
  addOperation("runs [asset]", "runs", async () => (await history()).runs).option(...FULL);
  addOperation("refused", "refusedEvents", async () => (await history()).refused);
  addOperation("retire", "retire", async () => (await history()).retire);
  add(
    "copy <url>",
    "Copy the whole store into an empty PostgreSQL database",
    async () => (await history()).copy,
  );
  defineUpkeepCommands(commands);
  add(
    "serve",
    "Serve the web app and the HTTP API, and take in OpenLineage events",
    async () => (await import("./commands/serve.js")).serve,
  )
    .option("--port <number>", "0 takes any free port", "5000")
    .option("--host <address>", "any but a loopback address requires credentials", "127.0.0.1")
    .option("--auth", "require credentials on loopback too")
    .option("--access <file>", "logins, grants, masks and limits (default: KNOCKON_ACCESS); implies --auth")
    .option("--kafka-brokers <host:port,...>", "also take events from Kafka (default: KNOCKON_KAFKA_BROKERS)")
    .option("--kafka-topics <a,b>", "the topics to read (default: KNOCKON_KAFKA_TOPICS)")
    .option("--kafka-group <name>", "the consumer group (default: KNOCKON_KAFKA_GROUP, or knockon)")
    .option("--retain <span>", "prune older events and runs daily, such as 90d (default: KNOCKON_RETAIN)")
    .addOption(
      new Option("--log-level <level>", "what to log")
        .choices(["debug", "info", "warn", "error", "silent"])
        .default("info"),
    );
  add(
    "mcp",
    "Give a coding assistant read-only tools, over MCP",
    async () => (await import("./commands/mcp.js")).mcp,
  );
  return program;
}

function usageError(text: string): string {
  const message = text
    .trim()
    .replace(/^error: /, "")
    .replace(/\n(?=\(Did you mean)/, " ");
  return `${printable(message)}${/[.)]$/.test(message) ? "" : "."} See --help.`;
}
