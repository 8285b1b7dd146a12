import { type JsonObject, objectOf, objectsOf, textOf, textsOf } from "../../files/json.js";
import { Exhausted, Unrenderable, withOwnBudget } from "../../jinja/budget.js";
import { Interpreter } from "../../jinja/interpreter.js";
import { parseTemplate } from "../../jinja/parse.js";
import { Scope } from "../../jinja/scope.js";
import { isExpression } from "../../jinja/tree.js";
import {
  type Callable,
  fromJson,
  isTrue,
  itemsOf,
  show,
  Thing,
  thingOf,
  toJson,
  type Value,
  withParameters,
} from "../../jinja/values.js";
import { relationNamed, warehouseOf } from "./adapter.js";
import { type MacroSource, standInFor } from "./builtins.js";
import { CONSTANTS, nothing, OF_THE_RUN } from "./constants.js";
import { currentMoment, pythonModules } from "./dates.js";
import { type Environment, type Execution, variableIn } from "./environment.js";
import { nodeValue } from "./graph.js";
import type { Reference } from "./references.js";
import { withStarsPlaced } from "./stars.js";

/** Stands for every table's name while dbt is only parsing. */
export const UNRESOLVED = "not_yet_resolved";

/** With no profile, `{{ target.database }}.mart.orders` starts with a dot. The project's tables then have no database. */
const DOT_BEFORE_NAME =
  /(\b(?:from|join|into|update|table|view|function|procedure|exists|select|on|call|where|and|or|when|then|else)\s+|[,(=]\s*)\.(?=[a-z_"`])/gi;

/** One rendering of one node's Jinja. */
export class Context {
  readonly interpreter = new Interpreter();
  readonly references: Reference[] = [];
  /** The arguments of each call of `config`. */
  readonly configs: JsonObject[] = [];
  /** The variables that it asked for, that have no known value, and that could be true or false. */
  readonly unknownSwitches = new Set<string>();
  /** Those that it asked for, where the project's settings are at hand. */
  readonly variables = new Set<string>();
  /** The environment variables and time zones that it names. Another name may well give the same SQL here. */
  readonly outsideNames = new Set<string>();
  /** The code of the macros that a dispatch would choose for another adapter, each with that of the one it chose. */
  readonly forOtherAdapters = new Map<string, string>();
  readonly #owner: string;
  readonly #functions: Map<string, Value>;
  readonly #scopes = new Map<string, Scope>();
  /** How many of the macros being run have a stand-in. */
  #replaceableCalls = 0;
  askedIfIncremental = false;
  askedForVariable = false;

  constructor(
    private readonly environment: Environment,
    /** As a manifest has it. */
    private readonly node: JsonObject,
    private readonly execution?: Execution,
  ) {
    this.#owner = textOf(node.package_name) ?? environment.name;
    const { dialect } = environment;
    const dispatch = withParameters("macro_name macro_namespace packages", (name, namespace, packages) =>
      this.#dispatch(show(name), namespace ?? packages),
    );
    const assume = (assumption: string): void => this.interpreter.assume(assumption);
    const readSetting = (): void => this.interpreter.forks.readSetting();
    const type = (): string => show(this.#target("type"));
    const mayQuery = (): boolean => this.#replaceableCalls === 0;
    this.#functions = new Map([
      ...warehouseOf(dialect, { dispatch, type, assume, readSetting, mayQuery }, execution?.warehouse),
      ...Object.entries(this.#dbtFunctions()),
    ]);
  }

  render(template: string): string | undefined {
    try {
      const scope = new Scope(this.#scopeOf(this.#owner));
      const text = withStarsPlaced(this.interpreter.render(parseTemplate(template, true), scope));
      return this.environment.target.database === undefined ? text.replace(DOT_BEFORE_NAME, "$1") : text;
    } catch (error) {
      if (!(error instanceof Unrenderable)) throw error;
      this.interpreter.fail(error.message);
      return undefined;
    }
  }

  /** A setting or variable that may hold Jinja. A lone expression keeps its type. Throws Unrenderable. */
  valueOf(text: string): Value {
    return withOwnBudget(() => this.#filledIn(text));
  }

  #filledIn(text: string): Value {
    if (!/\{[{%]/.test(text)) return text;
    const body = parseTemplate(text.trim());
    const [only] = body;
    const scope = this.#scopeOf(this.#owner);
    if (only && body.length === 1 && isExpression(only)) return this.interpreter.evaluate(only, scope);
    return this.interpreter.macro({ args: [], body }, scope)([], new Map());
  }

  #scopeOf(owner: string): Scope {
    const scope = this.#scopes.get(owner) ?? new Scope((name) => this.#lookUp(name, owner));
    this.#scopes.set(owner, scope);
    return scope;
  }

  #lookUp(name: string, caller: string): Value {
    const { macros, name: root } = this.environment;
    const own = macros.find([this.#owner, root], name);
    if (own) return this.#callable(own);
    const builtIn = this.#builtIn(name);
    if (builtIn !== undefined) return builtIn;
    if (!macros.hasPackage(name)) return this.#callable(macros.find(["dbt", caller], name));
    return new Thing(
      (macro) =>
        (name === "dbt" ? this.#builtIn(macro) : undefined) ?? this.#callable(macros.find([name], macro)),
    );
  }

  #builtIn(name: string): Value {
    // What these hold comes from the project's YAML, as variables do.
    if (name === "model" || name === "graph") this.variables.add(name);
    if (OF_THE_RUN.has(name)) this.interpreter.forks.readSetting();
    if (name === "run_started_at") return currentMoment();
    if (name === "modules")
      return pythonModules({
        readClock: () => this.interpreter.forks.readSetting(),
        namedZone: (zone) => this.outsideNames.add(zone),
      });
    if (name === "model") return nodeValue(this.node);
    if (name === "graph") return this.execution?.graph() ?? new Map();
    return this.#functions.get(name);
  }

  #callable(macro: MacroSource | undefined): Callable | undefined {
    if (!macro) return undefined;
    const { macros } = this.environment;
    const standIn = standInFor(macro);
    return (args, keywords) => {
      const run = this.interpreter.macro(macros.treeOf(macro), this.#scopeOf(macro.owner));
      if (!standIn) return run(args, keywords);
      try {
        this.#replaceableCalls++;
        return run(args, keywords);
      } catch (error) {
        if (!(error instanceof Unrenderable) || error instanceof Exhausted) throw error;
      } finally {
        this.#replaceableCalls--;
      }
      return this.#callable(standIn)?.(args, keywords);
    };
  }

  #dispatch(name: string, namespace: Value): Value {
    const { macros, name: root, settings } = this.environment;
    const configured = objectsOf(settings.get(root)?.dispatch).find(
      (entry) => entry.macro_namespace === namespace,
    );
    const named =
      typeof namespace === "string"
        ? textsOf(configured?.search_order ?? [root, namespace])
        : itemsOf(namespace ?? []).map(String);
    for (const packages of named.length > 0 ? named.map((owner) => [owner]) : [[this.#owner, root, "dbt"]]) {
      const macro = macros.prefixes
        .map((prefix) => macros.find(packages, `${prefix}__${name}`))
        .find(Boolean);
      if (!macro) continue;
      for (const other of this.environment.mayUseOtherAdapters ? macros.alternativesTo(macro) : [])
        this.forOtherAdapters.set(other.text, macro.text);
      return this.#callable(macro);
    }
    throw new Unrenderable(`${name} is not defined for this adapter`);
  }

  #relation(reference: Reference): Value {
    this.references.push(reference);
    return relationNamed(this.execution?.nameOf(reference) ?? UNRESOLVED, this.environment.dialect);
  }

  #target(name: string): Value {
    const { target, mayUseOtherAdapters } = this.environment;
    if (name !== "type" || mayUseOtherAdapters) this.interpreter.forks.readSetting();
    if (Object.hasOwn(target, name)) return fromJson(target[name]);
    throw new Unrenderable(`target.${name} is not known`);
  }

  /** The real environment is never read: in CI it holds secrets, and the template may be a stranger's. */
  #environmentVariable(name: string, otherwise: Value): Value {
    this.interpreter.forks.readSetting();
    this.askedForVariable = true;
    this.outsideNames.add(name);
    if (otherwise !== undefined) return otherwise;
    throw new Unrenderable(`the environment variable ${name} has no default`);
  }

  #variable(name: string, otherwise: Value, hasDefault: boolean): Value {
    this.askedForVariable = true;
    this.interpreter.forks.readSetting();
    const value = variableIn(this.environment, this.#owner, name);
    if (value !== undefined) this.variables.add(name);
    if (value !== undefined) return typeof value === "string" ? this.#filledIn(value) : fromJson(value);
    const { settings, switches, dialect } = this.environment;
    // It may have been set until now.
    if (settings.has(this.#owner)) this.variables.add(name);
    if (!settings.has(this.#owner)) {
      if (switches?.has(name)) return switches.get(name);
      if (otherwise === undefined || typeof otherwise === "boolean") this.unknownSwitches.add(name);
      const parent = otherwise === undefined ? this.execution?.parentFor(name) : undefined;
      if (parent || otherwise !== undefined)
        this.interpreter.assume(`the variable ${name} ${parent ? `is ${parent}` : "has its default"}`);
      if (parent) return relationNamed(parent, dialect);
    }
    if (!hasDefault) throw new Unrenderable(`the variable ${name} has no value`);
    return otherwise;
  }

  #config(): Thing {
    const getterOf = (section: (config: JsonObject) => unknown): Callable =>
      withParameters("name default", (name, otherwise) => {
        const layers = [objectOf(this.node.config), ...this.configs].map(section);
        return fromJson(Object.assign(Object.create(null), ...layers)[show(name)]) ?? otherwise ?? null;
      });
    const get = getterOf((config) => config);
    const getMeta = getterOf((config) => config.meta);
    const call: Callable = ([given], keywords) => {
      this.configs.push(objectOf(toJson(given ?? new Map(keywords))));
      return "";
    };
    return thingOf({ get, require: get, meta_get: getMeta, meta_require: getMeta, set: nothing }, { call });
  }

  #dbtFunctions(): Record<string, Value> {
    const { execution, environment } = this;
    const ref: Callable = (args, keywords) => {
      const version = keywords.get("version") ?? keywords.get("v");
      return this.#relation({
        kind: "ref",
        names: args.map((arg) => show(arg)),
        version: isTrue(version) ? show(version) : undefined,
      });
    };
    const source = withParameters("source_name table_name", (...names) =>
      this.#relation({ kind: "source", names: names.map((name) => show(name)) }),
    );
    const config = this.#config();
    // A default that is itself unknown, such as `target.database` with no profile, is still a default.
    const variable: Callable = (args, keywords) =>
      this.#variable(
        show(args[0] ?? keywords.get("name")),
        args.length > 1 ? args[1] : keywords.get("default"),
        args.length > 1 || keywords.has("default"),
      );
    const own = relationNamed(execution?.own ?? UNRESOLVED, environment.dialect);
    return {
      ...CONSTANTS,
      ref,
      source,
      config,
      function: (args) => this.#relation({ kind: "function", names: args.map((arg) => show(arg)) }),
      env_var: withParameters("var default", (name, otherwise) =>
        this.#environmentVariable(show(name), otherwise),
      ),
      set_sql_header: (_, keywords) => {
        const body = keywords.get("caller");
        if (typeof body === "function") this.configs.push({ sql_header: show(body([], new Map())) });
        return "";
      },
      builtins: thingOf({ ref, source, config }),
      this: own,
      schema: own.attribute("schema"),
      database: own.attribute("database"),
      execute: execution !== undefined,
      project_name: environment.name,
      context: new Thing((name) => this.#lookUp(name, this.#owner)),
      target: new Thing((name) => this.#target(name)),
      var: thingOf(
        {
          has_var: ([name]) => {
            this.interpreter.forks.readSetting();
            return variableIn(environment, this.#owner, show(name)) !== undefined;
          },
        },
        { call: variable },
      ),
      is_incremental: () => {
        this.askedIfIncremental = true;
        if (execution?.isHook) this.interpreter.forks.readSetting();
        return execution?.isIncremental ?? false;
      },
    };
  }
}
