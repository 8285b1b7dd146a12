import { type JsonObject, objectOf, objectsOf, textOf, textsOf } from "../../files/json.js";
import { Exhausted, Unrenderable, withOwnBudget } from "../../jinja/budget.js";
import { Interpreter } from "../../jinja/interpreter.js";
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
  /** Made when they are first named. A large project has tens of thousands of renderings, and most name few. */
  readonly #functions = new Map<string, Value>();
  #warehouse: Map<string, Value> | undefined;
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
  }

  render(template: string): string | undefined {
    try {
      const scope = new Scope(this.#scopeOf(this.#owner));
      const text = withStarsPlaced(
        this.interpreter.render(this.environment.macros.parse(template, true), scope),
      );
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
    const body = this.environment.macros.parse(text.trim(), false);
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
    if (Object.hasOwn(CONSTANTS, name)) return CONSTANTS[name];
    if (!this.#functions.has(name)) {
      const own = this.#dbtFunction(name);
      this.#functions.set(name, own === undefined ? this.#warehouseFunction(name) : own);
    }
    return this.#functions.get(name);
  }

  #warehouseFunction(name: string): Value {
    this.#warehouse ??= warehouseOf(
      this.environment.dialect,
      {
        dispatch: withParameters("macro_name macro_namespace packages", (macro, namespace, packages) =>
          this.#dispatch(show(macro), namespace ?? packages),
        ),
        type: () => show(this.#target("type")),
        assume: (assumption) => this.interpreter.assume(assumption),
        readSetting: () => this.interpreter.forks.readSetting(),
        mayQuery: () => this.#replaceableCalls === 0,
      },
      this.execution?.warehouse,
    );
    return this.#warehouse.get(name);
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

  #var(): Thing {
    // A default that is itself unknown, such as `target.database` with no profile, is still a default.
    const call: Callable = (args, keywords) =>
      this.#variable(
        show(args[0] ?? keywords.get("name")),
        args.length > 1 ? args[1] : keywords.get("default"),
        args.length > 1 || keywords.has("default"),
      );
    const hasVar: Callable = ([name]) => {
      this.interpreter.forks.readSetting();
      return variableIn(this.environment, this.#owner, show(name)) !== undefined;
    };
    return thingOf({ has_var: hasVar }, { call });
  }

  #dbtFunction(name: string): Value {
    const { execution, environment } = this;
    switch (name) {
      case "ref":
        return (args, keywords) => {
          const version = keywords.get("version") ?? keywords.get("v");
          return this.#relation({
            kind: "ref",
            names: args.map((arg) => show(arg)),
            version: isTrue(version) ? show(version) : undefined,
          });
        };
      case "source":
        return withParameters("source_name table_name", (...names) =>
          this.#relation({ kind: "source", names: names.map((each) => show(each)) }),
        );
      case "function":
        return (args) => this.#relation({ kind: "function", names: args.map((arg) => show(arg)) });
      case "config":
        return this.#config();
      case "var":
        return this.#var();
      case "env_var":
        return withParameters("var default", (variable, otherwise) =>
          this.#environmentVariable(show(variable), otherwise),
        );
      case "set_sql_header":
        return (_, keywords) => {
          const body = keywords.get("caller");
          if (typeof body === "function") this.configs.push({ sql_header: show(body([], new Map())) });
          return "";
        };
      case "builtins":
        return new Thing((each) => (/^(ref|source|config)$/.test(each) ? this.#builtIn(each) : undefined));
      case "this":
        return relationNamed(execution?.own ?? UNRESOLVED, environment.dialect);
      case "schema":
      case "database":
        return relationNamed(execution?.own ?? UNRESOLVED, environment.dialect).attribute(name);
      case "execute":
        return execution !== undefined;
      case "project_name":
        return environment.name;
      case "context":
        return new Thing((each) => this.#lookUp(each, this.#owner));
      case "target":
        return new Thing((each) => this.#target(each));
      case "is_incremental":
        return () => {
          this.askedIfIncremental = true;
          if (execution?.isHook) this.interpreter.forks.readSetting();
          return execution?.isIncremental ?? false;
        };
      default:
        return undefined;
    }
  }
}
