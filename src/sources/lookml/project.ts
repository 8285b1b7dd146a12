import { ensure, groupBy } from "../../model/knowledge/collections.js";
import { child, childrenOf, type Entry, itemsOf, overlay } from "./parse.js";

/** A field as queries name it. A dimension group gives one for each timeframe. */
export interface FieldRef {
  /** The view's name in the explore. */
  readonly alias: string;
  readonly view: string;
  /** For a timeframe, its group. */
  readonly field: string;
}

export const FIELD_KEYS = ["dimension", "dimension_group", "measure", "filter", "parameter"];
const INTERVAL = /^(?:second|minute|hour|day|week|month|quarter|year)s_(.+)$/;
const TIMEFRAME =
  /^(?:raw|yesno|time(?:_of_day)?|date|(?:hour|minute|second|millisecond|microsecond)\d*|hour_of_day|week(?:_of_year)?|day_of_\w+|month(?:_num|_name)?|quarter(?:_of_year)?|year|fiscal_\w+)$/;

/** The views and explores of one project, with their refinements and what they extend folded in. */
export class Project {
  readonly views: ReadonlyMap<string, Entry>;
  readonly explores: ReadonlyMap<string, Entry>;
  readonly #constants = new Map<string, string>();
  readonly #fields = new Map<string, Map<string, Entry>>();
  readonly #viewsByAlias = new Map<string, Set<string>>();

  constructor(readonly entries: readonly Entry[]) {
    for (const entry of entries.filter(({ key }) => key === "constant")) {
      this.#constants.set(entry.value, child(entry, "value")?.value ?? "");
    }
    this.views = assemble(entries.filter(({ key }) => key === "view"));
    this.explores = assemble(entries.filter(({ key }) => key === "explore"));
    for (const explore of this.explores.values()) {
      for (const [alias, view] of this.aliasesOf(explore))
        ensure(this.#viewsByAlias, alias, () => new Set()).add(view);
    }
  }

  /** A constant that the project does not define stays as it is. */
  withConstants(text: string): string {
    const fill = (part: string): string =>
      part.replace(/@\{\s*(\w+)\s*\}/g, (whole, name: string) => this.#constants.get(name) ?? whole);
    return fill(fill(text));
  }

  /** From the name of each view in the explore to the view itself, the base view first. */
  aliasesOf(explore: Entry): Map<string, string> {
    const viewName = child(explore, "view_name")?.value;
    const base = viewName ?? explore.value;
    const aliases = new Map([[base, child(explore, "from")?.value ?? base]]);
    for (const join of childrenOf(explore, "join"))
      aliases.set(join.value, child(join, "from")?.value ?? join.value);
    return aliases;
  }

  /** Two models may each include a view or an explore of their own under one name. These are all but the last. */
  rivalsOf({ key, value }: Entry): Entry[] {
    return this.entries.filter((entry) => entry.key === key && entry.value === value).slice(0, -1);
  }

  fieldsOf(view: string): Map<string, Entry> {
    return ensure(this.#fields, view, () => {
      const fields = childrenOf(this.views.get(view), ...FIELD_KEYS);
      const plain = new Set(fields.filter(({ key }) => key !== "dimension_group").map(({ value }) => value));
      // A dimension may have the name of a group, whose own fields all have longer names.
      const nameOf = ({ key, value }: Entry): string =>
        key === "dimension_group" && plain.has(value) ? `${value}_raw` : value;
      return new Map(fields.map((field) => [nameOf(field), field]));
    });
  }

  /**
   * What `field` or `alias.field` means, written in the view called `home`. Outside an explore, an alias
   * means each view that some explore gives it to.
   */
  resolve(
    reference: string,
    home: { alias: string; view: string },
    aliases?: ReadonlyMap<string, string>,
  ): FieldRef[] {
    const [name = "", alias] = reference.trim().split(".").reverse();
    let views = [home.view];
    if (alias !== undefined) {
      const joined = aliases?.get(alias);
      if (joined) views = [joined];
      else if (alias !== home.alias) views = [...(this.#viewsByAlias.get(alias) ?? [alias])];
    }
    return views.flatMap((view) => {
      const field = this.#fieldNamed(view, name);
      return field === undefined ? [] : [{ alias: alias ?? home.alias, view, field }];
    });
  }

  #fieldNamed(view: string, name: string): string | undefined {
    const fields = this.fieldsOf(view);
    if (fields.has(name)) return name;
    const duration = INTERVAL.exec(name)?.[1];
    for (const [column, { key, value }] of fields) {
      if (key !== "dimension_group") continue;
      if (
        value === duration ||
        (name.startsWith(`${value}_`) && TIMEFRAME.test(name.slice(value.length + 1)))
      )
        return column;
    }
    return [...fields.keys()].find((column) => column.toLowerCase() === name.toLowerCase());
  }
}

function assemble(entries: readonly Entry[]): Map<string, Entry> {
  const groups = groupBy(entries, ({ value }) => value.replace(/^\+/, ""));
  const done = new Map<string, Entry>();
  const started = new Set<string>();
  function build(name: string): Entry | undefined {
    if (started.has(name)) return done.get(name);
    started.add(name);
    const isRefinement = ({ value }: Entry): number => Number(value.startsWith("+"));
    const layers = (groups.get(name) ?? []).toSorted((a, b) => isRefinement(a) - isRefinement(b));
    const [first] = layers;
    if (!first) return undefined;
    const parents = layers
      .flatMap((layer) => itemsOf(layer, "extends"))
      .flatMap((parent) => build(parent) ?? []);
    const inherited = parents.map((parent) => ({
      ...parent,
      children: parent.children.filter(({ key }) => key !== "extension"),
    }));
    const whole = { ...[...inherited, ...layers].reduce(overlay), value: name, at: first.at };
    done.set(name, whole);
    return whole;
  }
  for (const name of groups.keys()) build(name);
  return done;
}

/** It exists only to be extended. */
export function isTemplate(entry: Entry): boolean {
  return child(entry, "extension")?.value === "required";
}

/** The fields that `filters: [a: "x"]` and `filters: { field: a }` name, and the like. */
export function filteredFields(parent: Entry | undefined, key = "filters"): string[] {
  return childrenOf(parent, key).flatMap((filter) => [
    ...filter.items.map((item) => item.key || item.value),
    ...childrenOf(filter, "field", "to_field").map(({ value }) => value),
  ]);
}
