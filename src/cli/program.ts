import { Command, Option } from "commander";
import type { OperationName } from "../app/contract.js";
import { packageVersion } from "../app/installation.js";
import { OPERATIONS } from "../app/operations.js";
import type { Parameter } from "../app/parameters.js";
import { printable } from "../report/escape.js";
import type { Globals } from "./connect.js";

/** A command's code, loaded only when it runs. Commander gives the options, which the library then checks. */
type Action = (operands: string[], options: never, globals: Globals) => Promise<void>;

const questions = (): Promise<typeof import("./commands/questions.js")> => import("./commands/questions.js");
const project = (): Promise<typeof import("./commands/project.js")> => import("./commands/project.js");
const history = (): Promise<typeof import("./commands/history.js")> => import("./commands/history.js");

const FULL = ["--full", "fold nothing in the text"] as const;
const DIALECT = ["--dialect <name>", "the SQL dialect: postgres, snowflake, bigquery, ..."] as const;

export function buildProgram(): Command {
  const program = new Command("knockon")
    .description("Column-level data lineage: what breaks if I change this, and who must know?")
    .version(packageVersion())
    .option(
      "--db <file|url>",
      "a SQLite file or postgres:// URL (default: KNOCKON_DB, or .knockon/lineage.db)",
    )
    .option("--server <url>", "use a running `knockon serve` in place of a store")
    .option("--json", "print the result as JSON")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(`knockon: ${usageError(text)}\n`) })
    .addHelpText("after", "\nStart with `knockon demo`, or with `knockon scan .` in your project.")
    .exitOverride();

  const add = (usage: string, summary: string, load: () => Promise<Action>): Command => {
    const command = program.command(usage).description(summary);
    return command.action(async () => (await load())(command.args, command.opts() as never, program.opts()));
  };
  const addOperation = (usage: string, name: OperationName, load: () => Promise<Action>): Command => {
    const { summary, parameters = {} } = OPERATIONS[name];
    const command = add(usage, summary, load);
    for (const [key, parameter] of Object.entries(parameters)) {
      const operand = command.registeredArguments.find((argument) => argument.name() === key);
      if (operand) operand.description = parameter.description;
      else command.addOption(optionOf(key, parameter));
    }
    return command;
  };

  add("demo", "Try the bundled example, with no set-up", async () => (await project()).demo);
  add("init", "Look at this folder and write a knockon.yml", async () => (await project()).init).option(
    "--force",
    "replace the knockon.yml that is there",
  );
  add("scan [paths...]", "Take in SQL, dbt, events and config", async () => (await project()).scan)
    .option(...DIALECT)
    .option(...FULL);
  add(
    "sql <file>",
    "One script's lineage, with nothing stored (- is standard input)",
    async () => (await project()).sql,
  ).option(...DIALECT);
  addOperation("impact <asset>", "impact", async () => (await questions()).impact)
    .addOption(formatOption("text", "markdown", "csv", "json"))
    .option(...FULL);
  addOperation("upstream <asset>", "upstream", async () => (await questions()).upstream).option(...FULL);
  addOperation("show <asset>", "show", async () => (await questions()).show).option(...FULL);
  addOperation("search <text...>", "search", async () => (await questions()).search);
  addOperation("export [asset]", "export", async () => (await questions()).exportGraph)
    .addOption(formatOption("json", "csv", "mermaid", "dot", "openlineage"))
    .option("--columns", "draw columns in Mermaid and DOT, and not only datasets");
  addOperation("runs [asset]", "runs", async () => (await history()).runs).option(...FULL);
  addOperation("refused", "refusedEvents", async () => (await history()).refused);
  addOperation("retire", "retire", async () => (await history()).retire);
  add(
    "copy <url>",
    "Copy the whole store into an empty PostgreSQL database",
    async () => (await history()).copy,
  );
  add(
    "serve",
    "Take in OpenLineage events and answer over HTTP",
    async () => (await import("./commands/serve.js")).serve,
  )
    .option("--port <number>", "0 takes any free port", "5000")
    .option("--host <address>", "a loopback address", "127.0.0.1")
    .addOption(
      new Option("--log-level <level>", "what to log")
        .choices(["debug", "info", "warn", "error", "silent"])
        .default("info"),
    );
  return program;
}

function formatOption(...formats: string[]): Option {
  return new Option("--format <format>", `how to print it, ${formats[0]} by default`).choices(formats);
}

function optionOf(key: string, { type, description, choices }: Parameter): Option {
  const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const value = {
    flag: "",
    text: " <name>",
    count: " <number>",
    time: " <time>",
    choice: ` <${key}>`,
    list: " <a,b>",
  };
  const option = new Option(
    flag + value[type],
    choices ? `${description}: ${choices.join(", ")}` : description,
  );
  if (type !== "list") return option;
  return option.argParser((item: string, earlier: string[] | undefined) => [...(earlier ?? []), item]);
}

function usageError(text: string): string {
  const message = text
    .trim()
    .replace(/^error: /, "")
    .replace(/\n(?=\(Did you mean)/, " ");
  return `${printable(message)}${/[.)]$/.test(message) ? "" : "."} See --help.`;
}
