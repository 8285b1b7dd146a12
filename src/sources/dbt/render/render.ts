import type { QualifiedName } from "../../../model/dataset.js";
import { unique } from "../../../model/knowledge/collections.js";
import type { Gap } from "../../../model/lineage.js";
import { fingerprintOf } from "../../files/file.js";
import { type JsonObject, present, textOf, textsOf } from "../../files/json.js";
import type { Failure } from "../../jinja/interpreter.js";
import type { Value } from "../../jinja/values.js";
import { bareCode } from "../bare-code.js";
import { isProduction } from "../folder/settings.js";
import { hasHooks } from "../hooks.js";
import { type DbtNode, type DbtProject, isUncompiled, type Rendering, rawCode } from "../project.js";
import { partsOf } from "../relation.js";
import { ALL_DOCUMENTED, SAME_FOR_ALL_TYPES } from "./adapter.js";
import { branchesOf, skippedBy } from "./branches.js";
import { Tables } from "./columns.js";
import { RAISES } from "./constants.js";
import { Context } from "./context.js";
import { coveringAll, coveringBoth, neededAmong } from "./covering.js";
import { digestOfCode } from "./digest.js";
import type { Environment, Execution } from "./environment.js";
import { graphValue } from "./graph.js";
import { withLiteralsFilled, withoutHoles } from "./holes.js";
import { HookRenderer } from "./hooks.js";
import { jinjaIn } from "./macros.js";
import { noteConsulted, WHOLE_PROJECT } from "./memory.js";
import { describeReference, type Reference } from "./references.js";
import { renderEachWay, Unknowns } from "./unknowns.js";
import { jinjaWithBlocks, namesLeftToHoles, sqlSeenByHoles } from "./unread-code.js";
import { unrunLineage } from "./unrun.js";

const MOST_LISTED = 3;
const FIX = "Run `dbt compile` or `dbt docs generate` on the whole project, and scan again.";

/** These never fail, and all that they do shows in the SQL or the config. */
const PLAIN_TAG = /^\{\{-?\s*(this\s*-?\}|(ref|source|config)\s*\()/;

/** The tables that a rendering met: unknown ones, those whose columns it listed, and those of other projects. */
class Met {
  readonly unknown = new Map<string, Reference>();
  readonly listed = new Set<string>();
  readonly foreign = new Map<string, QualifiedName>();
  /** Those of which it asked whether they exist. */
  readonly probed = new Set<string>();
  readonly queries = new Set<string>();
}

/** A model's first build, or its later runs. `failures` are those that may hide a column. */
interface Run {
  /** One for each rendering that `sql` covers. */
  readonly contexts: readonly Context[];
  /** Those whose own text is in `sql`. */
  readonly shown: readonly Context[];
  readonly sql: string | undefined;
  readonly failures: readonly Failure[];
  /** What `sql` was made from, with a mark where each failure left something out. */
  readonly withHoles?: string | undefined;
  /** It uses the result of a query. */
  readonly hasQueries?: boolean;
}

/** Renders the nodes of a project that dbt has not compiled. */
export class Renderer {
  readonly #tables: Tables;
  readonly #begun = new Set<DbtNode>();
  #graph: Value;

  constructor(
    private readonly project: DbtProject,
    private readonly environment: Environment,
    catalog: JsonObject,
  ) {
    this.#tables = new Tables(project, catalog, (node) => this.render(node));
  }

  renderAll(): void {
    for (const node of this.project.nodes.values()) this.render(node);
  }

  /** Gives the node its `rendering`, if it needs one. */
  render(node: DbtNode): void {
    if (this.#begun.has(node) || !isUncompiled(node)) return;
    this.#begun.add(node);
    node.rendering = this.#renderingOf(node);
  }

  /** Gives each node its `hooks`. It comes after `render`, as a model's code may add to them. */
  renderHooks(): void {
    const hooks = new HookRenderer(this.environment, (node) =>
      this.#execution(node, node.config.materialized === "incremental", new Met()),
    );
    for (const node of this.project.nodes.values()) if (hasHooks(node)) node.hooks ??= hooks.render(node);
  }

  #renderingOf(node: DbtNode): Rendering {
    const { environment } = this;
    const [template, owner] = [rawCode(node), node.json.package_name];
    const met = new Met();
    const { unknown, listed, foreign } = met;
    const first = this.#run(node, false, met);
    const isRunAgain =
      node.config.materialized === "incremental" && first.contexts.some((each) => each.askedIfIncremental);
    const later = isRunAgain ? this.#run(node, true, met) : undefined;
    const runs = later ? [first, later] : [first];
    const contexts = runs.flatMap((run) => run.contexts);
    const parts =
      first.sql !== undefined && later?.sql !== undefined
        ? coveringBoth(first.sql, later.sql)
        : textsOf(first.sql ?? later?.sql);
    const sql = parts.join("\n");
    const gaps = [...unknown].map(([written, reference]) => this.#unknownReference(node, written, reference));
    const failures = contexts.flatMap(({ interpreter }) => interpreter.failures.map(({ reason }) => reason));
    const rendered = {
      ...{ sql, parts, failures, foreign, listed: [...listed], configs: contexts[0]?.configs },
      queries: [...met.queries],
      variables: unique(contexts.flatMap(({ variables }) => [...variables])),
      branches: branchesOf(
        template,
        runs.flatMap(({ shown }) => shown),
        environment,
        owner,
      ),
    };
    const [failure] = runs.flatMap((each) => each.failures);
    if (failure) {
      const codeDigest = this.#digestUnread(node, runs);
      return { ...rendered, gaps: [...gaps, this.#failed(node, failure, sql !== "")], codeDigest };
    }

    const outsideNames = unique(contexts.flatMap((context) => [...context.outsideNames])).sort();
    const tags = jinjaIn(template).filter((tag) => !PLAIN_TAG.test(tag));
    // dbt finds no columns in an ephemeral model, whereas we list those of its SQL.
    const listedInVain = this.project
      .parentsOf(node)
      .filter(
        (each) => each.config.materialized === "ephemeral" && listed.has(this.project.datasetOf(each).name),
      );
    const digests = present({
      "the materialization of a model whose columns it lists":
        listedInVain.map(({ id }) => id).join() || undefined,
      "an environment variable or time zone that it names": outsideNames.join() || undefined,
      "Jinja whose value is not known":
        failures.length > 0 || runs.some(({ hasQueries }) => hasQueries)
          ? digestOfCode(tags.join(""), environment, owner)
          : undefined,
    });
    const mayRun = !isProduction(environment.target.name) || contexts.some((each) => each.askedForVariable);
    const surroundings = {
      project: this.project,
      tables: this.#tables,
      macros: environment.macros,
    };
    const skipped = skippedBy(contexts);
    const own = this.project.datasetOf(node).name;
    const mayBeGuarded = met.probed.has(own) || listed.has(own) || failures.length > 0;
    const assumptions = contexts.flatMap(({ interpreter }) => interpreter.assumptions);
    return {
      ...rendered,
      digests,
      needsOwnTable: !mayBeGuarded && this.project.isReadBy(first.sql ?? "", node),
      // Its SQL names only the documented columns of a table, so it may well read and make others.
      codeDigest: assumptions.some(({ reason }) => reason.startsWith(ALL_DOCUMENTED))
        ? digestOfCode(template, environment, owner)
        : undefined,
      unrun: skipped.length > 0 ? unrunLineage(node, { sql, skipped, mayRun }, surroundings) : undefined,
      gaps: [...gaps, ...this.#assumed(node, assumptions)],
    };
  }

  /** A digest of the Jinja that could not be rendered, and of all that may change what it does. */
  #digestUnread(node: DbtNode, runs: readonly Run[]): string {
    const [template, owner] = [rawCode(node), node.json.package_name];
    if (runs.some(({ sql }) => sql === undefined)) return digestOfCode(template, this.environment, owner);
    const jinja = jinjaWithBlocks(template);
    const seen = runs.map(({ withHoles = "" }) => bareCode(sqlSeenByHoles(withHoles, jinja)));
    const needed = runs.map(({ sql = "" }) => namesLeftToHoles(sql, this.environment.dialect));
    return fingerprintOf(digestOfCode(jinja, this.environment, owner), seen, needed);
  }

  #renderOnce(node: DbtNode, isIncremental: boolean, met: Met, unknowns?: Unknowns): Run {
    const { environment } = this;
    const context = new Context(environment, node.json, this.#execution(node, isIncremental, met, unknowns));
    const contexts = [context];
    const text = context.render(rawCode(node));
    const { failures } = context.interpreter;
    // A query that fills a literal reads columns of its own, which we cannot see.
    const hasQuery = failures.some(({ reason }) => reason.endsWith("needs the warehouse"));
    const filled =
      text === undefined || hasQuery || failures.length === 0 ? undefined : withLiteralsFilled(text);
    if (filled !== undefined) return { contexts, shown: contexts, sql: filled, failures: [] };
    const sql = text === undefined ? text : withoutHoles(text, environment.dialect);
    return { contexts, shown: contexts, sql, failures, withHoles: text };
  }

  /** Covers every answer that the warehouse could give the template. Where no one query does, the run has a gap. */
  #run(node: DbtNode, isIncremental: boolean, met: Met): Run {
    const unknowns = new Unknowns();
    const first = this.#renderOnce(node, isIncremental, met, unknowns);
    if (!unknowns.wasUsed) return first;
    const ways = renderEachWay((given) => {
      const run = given === unknowns ? first : this.#renderOnce(node, isIncremental, met, given);
      // What a run that stops with an error would have read does not matter.
      if (run.failures[0]?.reason.startsWith(RAISES)) return [];
      const sql = run.failures.length === 0 && run.sql !== undefined ? given.fill(run.sql) : undefined;
      return sql === undefined ? undefined : [{ ...run, sql, unknowns: given }];
    }, unknowns)?.flat();
    const queries = unique(ways?.map(({ sql }) => sql) ?? []);
    const hasQueries = ways?.some((way) => way.unknowns.hasQueries);
    const needed =
      queries.length > 1 || hasQueries ? neededAmong(queries, this.environment.dialect) : queries;
    if (ways && needed?.length)
      return {
        contexts: ways.flatMap(({ contexts }) => contexts),
        shown: ways.flatMap(({ sql, contexts }) => (needed.includes(sql) ? contexts : [])),
        sql: coveringAll(needed, unique(ways.flatMap((way) => [...way.unknowns.deciding]))),
        failures: [],
        hasQueries,
      };
    const plain = this.#renderOnce(node, isIncremental, met);
    if (unknowns.askedForTypes) plain.contexts[0]?.interpreter.assume(SAME_FOR_ALL_TYPES);
    return plain;
  }

  #execution(
    node: DbtNode,
    isIncremental: boolean,
    { unknown, listed, foreign, probed, queries }: Met,
    unknowns?: Unknowns,
  ): Execution {
    const { project } = this;
    const folded = (name: string): string => {
      const table = project.relationNamed(partsOf(name) ?? []).name;
      noteConsulted(node, [table]);
      return table;
    };
    noteConsulted(
      node,
      project.parentsOf(node).map(({ name }) => name),
    );
    return {
      own: project.sqlNameOf(node),
      isIncremental,
      warehouse: {
        unknowns,
        noteQuery: (sql) => queries.add(sql),
        isInProject: (name) => {
          probed.add(folded(name));
          return this.#tables.has(folded(name));
        },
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
        noteConsulted(node, [WHOLE_PROJECT]);
        this.#graph ??= graphValue(project.manifest);
        return this.#graph;
      },
      nameOf: (reference) => {
        noteConsulted(node, reference.names);
        const meant = project.nodeMeantBy(reference, node);
        // The project's own `source` macro is given the declared name, and changes it again.
        if (meant) return textOf(meant.json.declared_relation_name) ?? project.sqlNameOf(meant);
        const [owner, model] = this.#foreignModel(reference) ?? [];
        if (owner !== undefined) {
          const version = reference.version === undefined ? [] : [`v${reference.version}`];
          const json = {
            database: this.environment.target.database,
            schema: owner,
            alias: [model, ...version].join("_"),
          };
          foreign.set(["model", owner, model, ...version].join("."), project.relationFor(json));
          return project.sqlNameOf({ ...node, json });
        }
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

  /** The project and name of the model that a `ref` means, if it is one that another project builds. */
  #foreignModel(reference: Reference): readonly string[] | undefined {
    const { kind, names } = reference;
    if (kind !== "ref") return undefined;
    if (names.length > 1 && this.environment.otherProjects?.includes(names[0] ?? "")) return names;
    return this.project.enclosingModelMeantBy(reference)?.split(".").slice(1);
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
}
