import { Asset, FIELDWISE } from "../bi/asset.js";
import { copyOf, type Input, rowsOf, usedAs } from "../bi/flow.js";
import { reachable } from "../bi/joins.js";
import type { Model, Scope } from "./model.js";
import { child, childrenOf, type Entry, itemsOf, logicOf } from "./parse.js";
import { filteredFields } from "./project.js";
import { REFERENCE } from "./sql.js";

function scopeOf(model: Model, explore: Entry, asset: Asset, alias?: string): Required<Scope> {
  const aliases = model.aliasesOf(explore);
  const home = alias ?? [...aliases.keys()][0] ?? "";
  return { alias: home, view: aliases.get(home) ?? home, aliases, asset };
}

/** A join's `sql` is a whole JOIN clause, so only what it marks as a field or a column is taken. */
export function joinInputs(model: Model, explore: Entry, sql: Entry, asset: Asset): Input[] {
  const scope = scopeOf(model, explore, asset);
  const fields = [...sql.value.matchAll(REFERENCE)].filter(([, name = ""]) => !/TABLE/.test(name));
  const columns = [
    ...sql.value
      .replace(/\$\{TABLE\}/g, scope.alias)
      .replace(REFERENCE, "")
      .matchAll(/(\w+)\.(\w+)/g),
  ];
  return [
    ...fields.flatMap(([, name = ""]) => model.fieldInputs(name, scope, sql)),
    ...columns.flatMap(([, alias = "", column = ""]) =>
      model.columnOf(scope.aliases.get(alias) ?? "", column),
    ),
  ];
}

/** One query of an explore. Looker joins only the views that it needs, so only their keys matter to it. */
export class ExploreQuery {
  /** The filters and joins that `rows` has met. */
  readonly logic: Entry[] = [];
  readonly #explore: Entry;
  readonly #scope: Required<Scope>;
  readonly #used = new Set<string>();
  readonly #visited = new Set<string>();

  constructor(
    private readonly model: Model,
    name: string,
    asset: Asset,
    { at }: Pick<Entry, "at">,
  ) {
    const explore = model.explores.get(name);
    this.#explore = explore ?? { key: "explore", value: name, items: [], children: [], at };
    this.#scope = scopeOf(model, this.#explore, asset);
    if (explore) return;
    const message = `The explore ${name} is not in the project, so its joins and filters are unknown.`;
    asset.unresolved(
      [model.dataset("view", name)],
      message,
      "Scan the model that defines it with these files.",
      at,
    );
  }

  field(reference: string, where: Pick<Entry, "at">): Input[] {
    this.#need(reference, this.#scope.alias);
    return this.model.fieldInputs(reference, this.#scope, where);
  }

  has(reference: string): boolean {
    return this.model.resolve(reference, this.#scope).length > 0;
  }

  isMeasure({ table, column }: Input): boolean {
    return this.model.fieldsOf(table.name.replace(/^view:/, "")).get(column ?? "")?.key === "measure";
  }

  /** What decides the rows. Call it after the last `field`. */
  rows(everyJoin = false): Input[] {
    const { model } = this;
    const explore = this.#explore;
    const { aliases, alias: base, asset } = this.#scope;
    const read = (sql: Entry, alias: string): Input[] => {
      this.#needAll(sql.value, alias);
      if (sql.key === "sql") return joinInputs(model, explore, sql, asset);
      return model.inputsOf(sql, scopeOf(model, explore, asset, alias));
    };
    const filtered = childrenOf(explore, "always_filter", "conditionally_filter").flatMap((each) =>
      filteredFields(each),
    );
    const filters = [
      ...childrenOf(explore, "sql_always_where", "sql_always_having").flatMap((sql) => read(sql, base)),
      ...[...filtered, ...filteredFields(explore, "access_filter")].flatMap((field) =>
        this.field(field, explore),
      ),
    ];
    const inputs = usedAs("FILTER", filters);
    this.logic.push(...logicOf(explore));
    const joins = new Map(childrenOf(explore, "join").map((join) => [join.value, join]));
    const start = [base, ...itemsOf(explore, "always_join"), ...(everyJoin ? joins.keys() : this.#used)];
    const joined = reachable(start, (alias) => {
      const join = joins.get(alias);
      if (!join) return [];
      this.logic.push(...logicOf(join));
      const keys = childrenOf(join, "sql_on", "sql", "sql_where", "sql_foreign_key").flatMap((sql) =>
        read(sql, alias),
      );
      for (const key of childrenOf(join, "foreign_key"))
        keys.push(...this.field(key.value, key), ...this.#primaryKey(alias));
      inputs.push(...usedAs("JOIN", keys).map((key) => ({ ...key, at: join.at })));
      return [...itemsOf(join, "required_joins"), ...this.#used];
    });
    const views = [...joined]
      .map((alias) => aliases.get(alias) ?? alias)
      .filter((view) => model.views.has(view));
    return [...inputs, ...views.map((view) => rowsOf(model.dataset("view", view)))];
  }

  #primaryKey(alias: string): Input[] {
    const view = this.#scope.aliases.get(alias) ?? alias;
    return [...this.model.fieldsOf(view)]
      .filter(([, field]) => child(field, "primary_key")?.value === "yes")
      .map(([name]) => copyOf(this.model.dataset("view", view), name));
  }

  #needAll(sql: string, alias: string): void {
    for (const [, reference = ""] of sql.matchAll(REFERENCE)) this.#need(reference, alias);
  }

  /** A field that names another view's field brings that view in too. */
  #need(reference: string, home: string): void {
    const { aliases } = this.#scope;
    for (const { alias, view, field } of this.model.resolve(
      reference,
      { alias: home, view: aliases.get(home) ?? home },
      aliases,
    )) {
      if (this.#visited.has(`${alias}.${field}`)) continue;
      this.#visited.add(`${alias}.${field}`);
      this.#used.add(alias);
      const definition = this.model.fieldsOf(view).get(field);
      const cases = childrenOf(child(definition, "case"), "when").flatMap(({ children }) => children);
      for (const { key, value } of [...(definition?.children ?? []), ...cases])
        if (key.startsWith("sql")) this.#needAll(value, alias);
      for (const filter of filteredFields(definition)) this.#need(filter, alias);
    }
  }
}

/** It stands for the looks and dashboards that people build in Looker itself, which no file shows. */
export function exploreAsset(model: Model, explore: Entry): Asset {
  const [title, description] = ["label", "description"].map((key) => child(explore, key)?.value);
  const heading = { kind: "report", at: explore.at, traits: FIELDWISE, title, description } as const;
  const asset = new Asset(model.dataset("explore", explore.value), heading);
  for (const [alias, view] of model.aliasesOf(explore)) {
    const dataset = model.dataset("view", view);
    const at = childrenOf(explore, "join").find(({ value }) => value === alias)?.at;
    for (const field of model.fieldsOf(view).keys())
      asset.define({ name: `${alias}.${field}` }, [copyOf(dataset, field)], at);
    if (model.views.has(view)) continue;
    const message = `The explore ${explore.value} uses the view ${view}, which is not in the project.`;
    asset.unresolved([], message, "Scan the files that define it together with these.", at);
  }
  for (const rival of model.rivalsOf(explore)) {
    const views = [...model.aliasesOf(rival).values()].map((view) => model.dataset("view", view));
    const message = `The explore ${explore.value} is defined more than once, and its joins are taken from the last.`;
    asset.unresolved(
      views,
      message,
      "Rename one, or list its file under `exclude` in knockon.yml.",
      rival.at,
    );
  }
  const query = new ExploreQuery(model, explore.value, asset, explore);
  asset.rowsFrom(query.rows(true));
  asset.logic(null, query.logic);
  return asset;
}
