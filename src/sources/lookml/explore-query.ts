import { reachable, uniqueBy } from "../../model/knowledge/collections.js";
import type { Asset } from "../bi/asset.js";
import { copyOf, doubted, type Input, inputKey, rowsOf, usedAs } from "../bi/flow.js";
import type { Model, Scope } from "./model.js";
import { logicOf } from "./parameters.js";
import { child, childrenOf, type Entry, itemsOf } from "./parse.js";
import { type FieldRef, UNNESTS } from "./project.js";
import { filteredFields, referencesIn, shownWith } from "./references.js";
import { REFERENCE } from "./sql.js";

/** The parameters of a field that hold the names of other fields. */
export const FIELD_NAMES = [
  "list_field",
  "start_location_field",
  "end_location_field",
  "based_on",
  "based_on_time",
];

const MOST_NESTED_SETS = 4;

export function scopeOf(model: Model, explore: Entry, asset: Asset, alias?: string): Required<Scope> {
  const aliases = model.aliasesOf(explore);
  const home = alias ?? [...aliases.keys()][0] ?? "";
  const isPartial = !model.explores.has(explore.value) || model.missingBaseOf(explore) !== undefined;
  return { alias: home, view: aliases.get(home) ?? home, aliases, asset, isPartial };
}

/** A join's `sql` is a whole JOIN clause, so only what it marks as a field or a column is taken. */
export function joinInputs(model: Model, explore: Entry, sql: Entry, asset: Asset): Input[] {
  const scope = scopeOf(model, explore, asset);
  const text = model.readings(sql.value, scope.view).join("\n");
  const fields = referencesIn(text).filter((name) => !/TABLE/.test(name));
  const plain = text.replace(/\$\{TABLE\}/g, scope.alias).replace(REFERENCE, "");
  return [
    ...fields.flatMap((name) => model.fieldInputs(name, scope, sql)),
    ...[...plain.matchAll(/(\w+)\.(\w+)/g)].flatMap(([, alias = "", column = ""]) =>
      model.columnOf(scope.aliases.get(alias) ?? "", column),
    ),
  ];
}

/** One query of an explore. Looker joins only the views that it needs, so only their keys matter to it. */
export class ExploreQuery {
  /** The filters, joins and settings that `rows` has met. */
  readonly logic: Entry[] = [];
  readonly #explore: Entry;
  readonly #scope: Required<Scope>;
  readonly #used = new Set<string>();
  readonly #visited = new Set<string>();
  readonly #measures = new Set<string>();
  /** By alias, the types of the measures that the query needs of that view. */
  readonly #aggregates: [alias: string, type: string][] = [];

  constructor(
    private readonly model: Model,
    written: string,
    asset: Asset,
    where: Pick<Entry, "at">,
    modelName?: string,
  ) {
    const name = model.includes.find("explore", written, where.at.file, modelName);
    const explore = model.explores.get(name);
    this.#explore = explore ?? { key: "explore", value: name, items: [], children: [], at: where.at };
    this.#scope = scopeOf(model, this.#explore, asset);
    if (!explore)
      model.reportMissing(`The explore ${name}`, asset, [model.dataset("view", this.#scope.view)], where);
  }

  field(reference: string, where: Pick<Entry, "at">): Input[] {
    this.#need(reference, this.#scope.alias);
    return this.model.fieldInputs(reference, this.#scope, where);
  }

  /** A field that is shown to people, with the fields that the Liquid in its links, html and labels adds to the query. */
  shownField(reference: string, where: Pick<Entry, "at">): Input[] {
    const added = this.#resolve(reference, this.#scope.alias).flatMap(({ alias, view, field }) => {
      const definition = this.model.fieldsOf(view).get(field);
      if (!definition) return [];
      const { fields, perhaps } = shownWith(definition);
      const scope = { ...this.#scope, alias, view };
      const names = [...fields, ...perhaps.filter((name) => this.#resolve(name, alias).length > 0)];
      return names.flatMap((name) => {
        this.#need(name, alias);
        return this.model.fieldInputs(name, scope, definition);
      });
    });
    return [...this.field(reference, where), ...usedAs("TRANSFORMATION", added)];
  }

  has(reference: string): boolean {
    return this.#resolve(reference, this.#scope.alias).length > 0;
  }

  /** Whether `fields` on the explore or on the field's join keeps it out of queries. */
  excludes(reference: string): boolean {
    return this.#resolve(reference, this.#scope.alias).some((field) => {
      const join = childrenOf(this.#explore, "join").find(({ value }) => value === field.alias);
      const isLeftOut = (owner: Entry | undefined, home: string): boolean =>
        !!child(owner, "fields") && !this.#isListed(field, itemsOf(owner, "fields"), home);
      return isLeftOut(this.#explore, this.#scope.alias) || isLeftOut(join, field.alias);
    });
  }

  isMeasure(input: Input): boolean {
    return this.#measures.has(inputKey(input));
  }

  /** What decides the rows. Call it after the last `field`. */
  rows(everyJoin = false): Input[] {
    const { model } = this;
    const explore = this.#explore;
    const { aliases, alias: base, asset } = this.#scope;
    const read = (sql: Entry, alias: string): Input[] => {
      this.#needAll(sql.value, alias);
      if (/^sql(?:_table_name)?$/.test(sql.key)) return joinInputs(model, explore, sql, asset);
      return model.inputsOf(sql, { ...this.#scope, alias, view: aliases.get(alias) ?? alias });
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
    this.logic.push(...logicOf(explore), ...logicOf({ children: model.settingsOf(explore) }));
    const joins = new Map(childrenOf(explore, "join").map((join) => [join.value, join]));
    const start = [base, ...itemsOf(explore, "always_join"), ...(everyJoin ? joins.keys() : this.#used)];
    const joined = reachable(start, (alias) => {
      const join = joins.get(alias);
      if (!join) return [];
      this.logic.push(...logicOf(join));
      const keys = [
        ...childrenOf(join, "sql_on", "sql", "sql_where", "sql_foreign_key"),
        ...childrenOf(join, "sql_table_name").filter(({ value }) => UNNESTS.test(value)),
      ].flatMap((sql) => read(sql, alias));
      for (const key of childrenOf(join, "foreign_key")) keys.push(...this.field(key.value, key));
      if (childrenOf(join, "foreign_key", "sql_foreign_key").length > 0)
        keys.push(...this.#primaryKey(alias));
      inputs.push(...usedAs("JOIN", keys).map((key) => ({ ...key, at: join.at })));
      return [...itemsOf(join, "required_joins"), ...this.#used];
    });
    const views = [...joined]
      .map((alias) => aliases.get(alias) ?? alias)
      .filter((view) => model.views.has(view));
    return [
      ...inputs,
      ...this.#distinctKeys([...joined].flatMap((alias) => joins.get(alias) ?? [])),
      ...views.map((view) => rowsOf(model.dataset("view", view))),
    ];
  }

  /**
   * Looker counts a joined view by its primary key. Where joins repeat a view's rows, it also sums and averages
   * them by that key, which it calls a symmetric aggregate.
   */
  #distinctKeys(joins: readonly Entry[]): Input[] {
    const relationship = (join: Entry): string => child(join, "relationship")?.value ?? "many_to_one";
    const isSymmetric = child(this.#explore, "symmetric_aggregates")?.value !== "no";
    return uniqueBy(this.#aggregates, String).flatMap(([alias, type]) => {
      const own = joins.find(({ value }) => value === alias);
      const key = usedAs("GROUP_BY", this.#primaryKey(alias));
      if (own && (type === "count" || (isSymmetric && relationship(own).startsWith("many")))) return key;
      const mayRepeat = joins.some((join) => join !== own && relationship(join).endsWith("many"));
      if (!isSymmetric || !mayRepeat) return [];
      // Whether another join repeats a joined view's rows depends on the way from one to the other.
      return own ? doubted(key) : key;
    });
  }

  #primaryKey(alias: string): Input[] {
    const view = this.#scope.aliases.get(alias) ?? alias;
    return [...this.model.fieldsOf(view)]
      .filter(([, field]) => child(field, "primary_key")?.value === "yes")
      .map(([name]) => copyOf(this.model.dataset("view", view), name));
  }

  /** Whether a list of fields and sets has the field. A set that we cannot find is taken to have it. */
  #isListed(wanted: FieldRef, list: readonly string[], home: string, depth = 0): boolean {
    const has = (item: string, isSure: boolean): boolean => {
      if (!item.endsWith("*")) {
        const found = this.#resolve(item, home).some(
          ({ alias, field }) => alias === wanted.alias && field === wanted.field,
        );
        // A group stays when one of its timeframes is left out.
        return found && (!isSure || item.split(".").at(-1) === wanted.field);
      }
      const [name, alias = home] = item.slice(0, -1).split(".").reverse();
      if (name === "ALL_FIELDS") return !item.includes(".") || alias === wanted.alias;
      const view = this.model.views.get(this.#scope.aliases.get(alias) ?? alias);
      const set = childrenOf(view, "set").findLast(({ value }) => value === name);
      if (set && depth < MOST_NESTED_SETS)
        return this.#isListed(wanted, itemsOf(set, "fields"), alias, depth + 1);
      // Each view is also a set of all its fields.
      return this.#scope.aliases.has(name ?? "") ? name === wanted.alias : !isSure;
    };
    const taken = list.filter((item) => !item.startsWith("-"));
    const isTaken = (taken.length === 0 && list.length > 0) || taken.some((item) => has(item, false));
    return isTaken && !list.some((item) => item.startsWith("-") && has(item.slice(1), true));
  }

  #resolve(reference: string, home: string): FieldRef[] {
    const { aliases } = this.#scope;
    return this.model.resolve(reference, { alias: home, view: aliases.get(home) ?? home }, aliases);
  }

  #needAll(sql: string, alias: string): void {
    for (const reference of referencesIn(sql)) this.#need(reference, alias);
  }

  /** A field that names another view's field brings that view in too. */
  #need(reference: string, home: string): void {
    for (const { alias, view, field } of this.#resolve(reference, home)) {
      const definition = this.model.fieldsOf(view).get(field);
      if (!definition || this.#visited.has(`${alias}.${field}`)) continue;
      this.#visited.add(`${alias}.${field}`);
      this.#used.add(alias);
      if (definition.key === "measure") {
        this.#measures.add(inputKey(copyOf(this.model.dataset("view", view), field)));
        const type = child(definition, "type")?.value ?? "";
        if (/^(?:count|sum|average|median|percentile)$/.test(type)) this.#aggregates.push([alias, type]);
      }
      const cases = childrenOf(child(definition, "case"), "when").flatMap(({ children }) => children);
      for (const { key, value } of [...definition.children, ...cases])
        if (/^(?:sql|expression)/.test(key)) this.#needAll(value, alias);
      const named = childrenOf(definition, ...FIELD_NAMES, "order_by_field").map(({ value }) => value);
      for (const other of [
        ...named,
        ...filteredFields(definition),
        ...itemsOf(definition, "required_fields"),
      ])
        this.#need(other, alias);
    }
  }
}
