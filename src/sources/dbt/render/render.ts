import { unique } from "../../../model/knowledge/collections.js";
import type { Gap } from "../../../model/lineage.js";
import { fingerprintOf } from "../../files/file.js";
import { type JsonObject, textsOf } from "../../files/json.js";
import type { Failure } from "../../jinja/interpreter.js";
import { fromJson, type Value } from "../../jinja/values.js";
import { bareCode } from "../bare-code.js";
import { type DbtNode, type DbtProject, isUncompiled, type Rendering, rawCode } from "../project.js";
import { partsOf } from "../relation.js";
import { branchesOf } from "./branches.js";
import { Tables } from "./columns.js";
import { Context } from "./context.js";
import { type Environment, type Execution, variableIn } from "./environment.js";
import { withoutHoles } from "./holes.js";
import { wordsOf } from "./macros.js";
import { describeReference, type Reference, Referents } from "./references.js";

const MOST_LISTED = 3;
const FIX = "Run `dbt compile` or `dbt docs generate` on the whole project, and scan again.";

/** Whether `longer` only adds words to `shorter`, as a filter for new rows does. */
function onlyAdds(shorter: string, longer: string): boolean {
  const wanted = shorter.match(/\w+|\S/g) ?? [];
  let found = 0;
  for (const word of longer.match(/\w+|\S/g) ?? []) if (word === wanted[found]) found++;
  return found === wanted.length;
}

/** One query that reads what the first build of an incremental model reads, and what its later runs do. */
function coveringBoth(first: string, later: string): string[] {
  if (onlyAdds(first, later)) return [later];
  return [`select * from (${first}`, `) first_build union all select * from (${later}`, ") later_runs"];
}

/** Renders the nodes of a project that dbt has not compiled. */
export class Renderer {
  readonly #referents: Referents;
  readonly #tables: Tables;
  readonly #begun = new Set<DbtNode>();
  #graph: Value;

  constructor(
    private readonly project: DbtProject,
    private readonly environment: Environment,
    catalog: JsonObject,
  ) {
    this.#referents = new Referents(
      [...project.nodes].map(([id, { json }]) => [id, json]),
      project.name,
    );
    this.#tables = new Tables(project, catalog, (node) => this.render(node));
  }

  /** Gives the node its `rendering`, if it needs one. */
  render(node: DbtNode): void {
    if (this.#begun.has(node) || !isUncompiled(node)) return;
    this.#begun.add(node);
    node.rendering = this.#renderingOf(node);
  }

  #renderingOf(node: DbtNode): Rendering {
    const unknown = new Map<string, Reference>();
    const listed = new Set<string>();
    const run = (isIncremental: boolean): [Context, string | undefined] => {
      const context = new Context(
        this.environment,
        node.json,
        this.#execution(node, isIncremental, { unknown, listed }),
      );
      const text = context.render(rawCode(node));
      return [context, text === undefined ? text : withoutHoles(text, this.environment.dialect)];
    };
    const [context, first] = run(false);
    const hasBranch = context.askedIfIncremental && node.config.materialized === "incremental";
    const [laterContext, later] = hasBranch ? run(true) : [];
    const failures = [context, laterContext].flatMap((each) => each?.interpreter.failures ?? []);
    const parts =
      first !== undefined && later !== undefined ? coveringBoth(first, later) : textsOf(first ?? later);
    const sql = parts.join("\n");
    const gaps = [...unknown].map(([written, reference]) => this.#unknownReference(node, written, reference));
    const [failure] = failures;
    const assumptions = [context, laterContext].flatMap((each) => each?.interpreter.assumptions ?? []);
    const variables = unique([context, laterContext].flatMap((each) => [...(each?.variables ?? [])]));
    const forks = [context, laterContext].flatMap((each) => each?.interpreter.forks ?? []);
    const branches = branchesOf(rawCode(node), forks, this.environment.macros);
    const rendered = { sql, parts, variables, listed: [...listed], branches };
    if (!failure) return { ...rendered, gaps: [...gaps, ...this.#assumed(node, assumptions)] };
    return {
      ...rendered,
      gaps: [...gaps, this.#failed(node, failure, sql !== "")],
      codeDigest: this.#digestOf(node),
    };
  }

  #execution(
    node: DbtNode,
    isIncremental: boolean,
    { unknown, listed }: { unknown: Map<string, Reference>; listed: Set<string> },
  ): Execution {
    const { project } = this;
    const folded = (name: string): string => project.relationNamed(partsOf(name) ?? []).name;
    return {
      own: project.sqlNameOf(node),
      isIncremental,
      warehouse: {
        isCatalogued: (name) => this.#tables.isCatalogued(folded(name)),
        columnsOf: (name) => {
          listed.add(folded(name));
          return this.#tables.columnsOf(folded(name));
        },
      },
      parentFor: (variable) => {
        const [parent, other] = project
          .parentsOf(node)
          .filter(({ name }) => name === variable || name.endsWith(`__${variable}`));
        return parent && !other ? project.sqlNameOf(parent) : undefined;
      },
      graph: () => {
        const { nodes, sources, exposures = {}, metrics = {} } = project.manifest;
        this.#graph ??= fromJson({ nodes, sources, exposures, metrics });
        return this.#graph;
      },
      nameOf: (reference) => {
        const meant = project.nodes.get(this.#referents.idOf(reference, node.json) ?? "");
        if (meant) return project.sqlNameOf(meant);
        unknown.set(describeReference(reference), reference);
        const { database, schema } = this.environment.target;
        const json = {
          database,
          schema: reference.kind === "source" ? reference.names[0] : schema,
          alias: reference.names.at(-1),
        };
        return project.sqlNameOf({ ...node, json });
      },
    };
  }

  /** `line` counts in the node's code, which may start some way into its file. */
  #gapAt(node: DbtNode, line: number): Pick<Gap, "at" | "dataset"> {
    const { project } = this;
    const written = project.textOf(project.fileOf(node)) ?? "";
    const before = written.slice(0, Math.max(written.indexOf(rawCode(node)), 0)).split("\n").length - 1;
    return { at: { ...project.placeOf(node), line: line + before }, dataset: project.datasetOf(node).name };
  }

  #unknownReference(node: DbtNode, written: string, { names }: Reference): Gap {
    const index = rawCode(node)
      .split("\n")
      .findIndex((line) => /\b(ref|source)\b/.test(line) && line.includes(names.at(-1) ?? ""));
    return {
      code: "unknown-ref",
      message: `${node.id} uses ${written}, which is not in the project or is disabled.`,
      fix: "Correct the name or, if it is in a package, run `dbt deps`.",
      ...this.#gapAt(node, Math.max(index, 0) + 1),
    };
  }

  unchangedVariables(node: DbtNode, names: readonly string[]): Gap {
    const message = `${node.id} keeps the SQL that dbt last compiled, on the assumption that these are unchanged: ${names.slice(0, MOST_LISTED).join(", ")}${names.length > MOST_LISTED ? ", ..." : "."}`;
    return { code: "jinja-assumption", message, fix: FIX, ...this.#gapAt(node, 1) };
  }

  #assumed(node: DbtNode, assumptions: readonly Failure[]): Gap[] {
    const [first] = assumptions;
    if (!first) return [];
    const reasons = unique(assumptions.map(({ reason }) => reason));
    const others = reasons.length > MOST_LISTED ? `, and ${reasons.length - MOST_LISTED} more` : "";
    const message = `${node.id} was rendered on the assumption that ${reasons.slice(0, MOST_LISTED).join(", and that ")}${others}.`;
    return [{ code: "jinja-assumption", message, fix: FIX, ...this.#gapAt(node, first.line) }];
  }

  #failed(node: DbtNode, { reason, line }: Failure, hasSql: boolean): Gap {
    const outcome = hasSql
      ? "It may use more of its parents than is shown."
      : "Only its tables are known, and not its columns.";
    const isMissing = reason.endsWith("is not defined");
    return {
      code: "jinja",
      message: `${node.id} could not be rendered in full: ${reason}. ${outcome}`,
      fix: isMissing ? "If it is a package's macro, run `dbt deps`, and scan again." : FIX,
      ...this.#gapAt(node, line),
      ...(!hasSql && this.project.parentsOf(node).length === 0 && { unbounded: true }),
    };
  }

  /** Of all that could decide the SQL: the code, the macros that it could call, and the variables they name. */
  #digestOf(node: DbtNode): string {
    const { environment } = this;
    const texts = environment.macros.textsReachedFrom(rawCode(node));
    const owner = String(node.json.package_name ?? environment.name);
    const variables = [...wordsOf(texts.join(" "))].flatMap((word) => {
      const value = environment.macros.hasPackage(word) ? undefined : variableIn(environment, owner, word);
      return value === undefined ? [] : [[word, value]];
    });
    return fingerprintOf(texts.map(bareCode), variables);
  }
}
