import { type DialectName, PLATFORMS } from "../../model/platform.js";
import { parse } from "../parser/index.js";
import type { Identifier, Name } from "../tree/expression.js";
import type { From, QueryBody, Select } from "../tree/query.js";
import { forEachNode, type Node } from "../tree/walk.js";
import { findAggregate, ownNodes, refusedGrouping } from "./grouping.js";
import { NOT_IN_POSTGRES, refuses, type SqlRefusal } from "./strictness.js";
import { refusedTokens } from "./tokens.js";

// The analyser finds what lineage it can in any SQL, valid or not. This finds the SQL that a database would refuse.

/** The columns that something is sure to have. A name that is not quoted is in lower case. */
export interface KnownColumns {
  readonly names: readonly string[];
  /** It has no others. */
  readonly isWhole: boolean;
}
type CommonTables = ReadonlyMap<string, KnownColumns>;
interface Source extends KnownColumns {
  readonly alias?: string | undefined;
  /** The columns by which it is joined with USING. */
  readonly merged?: readonly string[];
}

const UNKNOWN: KnownColumns = { names: [], isWhole: false };

/** Such as BigQuery's `_partitiontime` and Trino's `$path`, which no select list shows. */
const PSEUDO_COLUMN = /^[_$]|^metadata\$/;

function findRepeat<T>(items: readonly T[]): T | undefined {
  const seen = new Set<T>();
  return items.find((item) => seen.size === seen.add(item).size);
}

class Checker {
  readonly refusals: SqlRefusal[] = [];

  constructor(
    private readonly dialect: DialectName,
    private readonly columnsOf: (name: readonly string[]) => KnownColumns | undefined,
  ) {}

  /** Checks a query that cannot name an outer query's columns, and gives its own. */
  query(body: QueryBody, outer: CommonTables): KnownColumns {
    if (body.kind === "values") return UNKNOWN;
    if (body.kind === "select") return this.#select(body, outer);
    if (body.kind === "setOperation") {
      const first = this.query(body.first, outer);
      for (const each of body.rest) this.query(each.body, outer);
      return body.rest.some(({ byName }) => byName) ? UNKNOWN : first;
    }
    const tables = new Map(outer);
    for (const { name, columns, body: own } of body.with?.tables ?? []) {
      const known = own.kind === "query" ? this.query(own, tables) : UNKNOWN;
      tables.set(name.key, columns ? UNKNOWN : known);
    }
    return this.query(body.body, tables);
  }

  /** A quoted name is the bare one only in the case to which the dialect folds bare names. */
  #fold({ text, key, quoted }: Identifier): string {
    const rule = PLATFORMS[this.dialect].columnCase;
    if (rule === "exact") return text;
    const isBare =
      !quoted || rule === "insensitive" || text === (rule === "upper" ? text.toUpperCase() : key);
    return isBare ? key : `"${text}"`;
  }

  #table(name: Name, tables: CommonTables): KnownColumns {
    const common = name.length === 1 ? tables.get(name[0]?.key ?? "") : undefined;
    return common ?? this.columnsOf(name.map(({ text }) => text)) ?? UNKNOWN;
  }

  /** A subquery that is not the first may be lateral, and so is left alone. */
  #sources(from: From | undefined, tables: CommonTables, isFirst = true): Source[] {
    if (!from) return [];
    if (from.kind === "joined" && !from.alias) {
      const sources = [
        ...this.#sources(from.first, tables, isFirst),
        ...from.joins.flatMap(({ source, using }) => {
          const merged = using?.map((column) => this.#fold(column));
          return this.#sources(source, tables, false).map((each) =>
            merged ? { ...each, merged: [...merged, ...(each.merged ?? [])] } : each,
          );
        }),
      ];
      const mergesOrHides = from.joins.some(({ natural, type }) => natural || /semi|anti/.test(type));
      return mergesOrHides ? [UNKNOWN] : sources;
    }
    if (from.alias?.columns) return [UNKNOWN];
    const alias = from.alias?.name?.key;
    if (from.kind === "table")
      return [{ ...this.#table(from.name, tables), alias: alias ?? from.name.at(-1)?.key }];
    return [from.kind === "derived" && isFirst ? { ...this.query(from.query, tables), alias } : UNKNOWN];
  }

  /** In `where day > (select max(day) from t)`, a column that `t` lacks is the outer query's, and so is its aggregate. */
  #checkAggregate(body: QueryBody, tables: CommonTables): void {
    if (body.kind !== "select" || body.from?.kind !== "table" || body.from.alias?.columns) return;
    const { names, isWhole } = this.#table(body.from.name, tables);
    const aggregate = findAggregate(body.items[0]?.value);
    const [value] = aggregate?.kind === "call" ? aggregate.args : [];
    const [only, field] = value?.kind === "column" ? value.parts : [];
    if (!isWhole || !only || field || names.includes(this.#fold(only)) || PSEUDO_COLUMN.test(only.key))
      return;
    const reason = `aggregates ${only.text} of ${body.from.name.at(-1)?.text}, which has no such column`;
    this.refusals.push({ reason, start: only.start, restsOnStars: true });
  }

  #select(select: Select, tables: CommonTables): KnownColumns {
    const { dialect } = this;
    const { items, where } = select;
    const sources = this.#sources(select.from, tables);
    this.refusals.push(...refusedGrouping(select, dialect));

    for (const node of ownNodes(where))
      if (node.kind === "subquery") this.#checkAggregate(node.query.body, tables);

    const aliases = new Set(items.flatMap(({ alias }) => (alias ? this.#fold(alias) : [])));
    // With no table before it, a name or a star gives a column of USING once.
    const joined = sources.map(({ names, isWhole, merged = [] }) => ({
      names: names.filter((name) => !merged.includes(name)),
      isWhole,
    }));
    const isClosed = sources.every(({ isWhole }) => isWhole);
    for (const root of [where, ...items.map(({ value }) => value)]) {
      for (const node of ownNodes(root)) {
        const [only, field] = node.kind === "column" ? node.parts : [];
        if (!only || field) continue;
        const name = this.#fold(only);
        const holders = joined.filter(({ names }) => names.includes(name)).length;
        const refuse = (reason: string): unknown =>
          this.refusals.push({ reason, start: only.start, restsOnStars: true });
        if (holders > 1 && refuses(dialect, "ambiguousColumn"))
          refuse(`names ${only.text}, which more than one of its tables has`);
        if (
          root === where &&
          holders === 0 &&
          isClosed &&
          aliases.has(name) &&
          refuses(dialect, "aliasInWhere")
        )
          refuse(`names the alias ${only.text} in WHERE, which ${dialect} does not allow`);
      }
    }

    const parts = items.flatMap(({ value, alias }): KnownColumns[] => {
      if (value.kind !== "star") {
        const name = alias ?? (value.kind === "column" ? value.parts.at(-1) : undefined);
        return [name ? { names: [this.#fold(name)], isWhole: true } : UNKNOWN];
      }
      if (value.base || value.except || value.rename || value.pattern || value.repeats || value.apply)
        return [UNKNOWN];
      const [table, field] = value.qualifier;
      if (!table) return joined;
      const source = (!field && sources.find((each) => each.alias === table.key)) || UNKNOWN;
      // Whether `t.*` has the columns of USING depends on the dialect.
      const keys = sources.flatMap(({ merged = [] }) => merged);
      const names = source.names.filter((name) => !keys.includes(name));
      return [{ names, isWhole: source.isWhole && keys.length === 0 }];
    });
    return select.shape
      ? UNKNOWN
      : { names: parts.flatMap(({ names }) => names), isWhole: parts.every(({ isWhole }) => isWhole) };
  }
}

/** What the dialect lacks, wherever in a query it stands. */
function describeRefusedForm(node: Node, dialect: DialectName): Omit<SqlRefusal, "start"> | undefined {
  const lacks = `, which ${dialect} does not have`;
  if (node.kind === "select" && node.qualify && refuses(dialect, "qualify"))
    return { reason: `uses QUALIFY${lacks}`, word: "qualify" };
  if (node.kind === "star" && node.except && refuses(dialect, "starExcept"))
    return { reason: `uses a star that leaves out columns${lacks}`, word: "except|exclude" };
  if (node.kind === "call" && dialect === "postgres" && !node.qualifier && NOT_IN_POSTGRES.test(node.name))
    return { reason: `calls ${node.name}${lacks}`, word: node.name, unless: "function" };
  if (node.kind === "joined" && refuses(dialect, "bareJoin")) {
    const last = node.joins.at(-1);
    const isBare =
      last && !(last.on || last.using || last.natural || last.modifiers || last.type === "cross");
    if (isBare && last.source.kind === "table") return { reason: "has a join with neither ON nor USING" };
  }
  const repeat = node.kind === "query" && findRepeat(node.with?.tables.map(({ name }) => name.text) ?? []);
  return repeat && refuses(dialect, "repeatedCte") ? { reason: `has two CTEs named ${repeat}` } : undefined;
}

/** A CTE that nothing reads, beside a bare name that is no CTE, was most likely renamed without its reader. */
function strayNames(nodes: readonly Node[]): SqlRefusal[] {
  const defined = nodes.flatMap((node) => (node.kind === "query" ? (node.with?.tables ?? []) : []));
  const bare = nodes.flatMap((node) => (node.kind === "table" && node.name.length === 1 ? node.name : []));
  const keys = new Set(defined.map(({ name }) => name.key));
  const unread = defined.find(({ name }) => !bare.some(({ key }) => key === name.key));
  const stray = bare.find(({ key }) => !keys.has(key) && !/^(dual$|pg_|__dbt__cte__)/.test(key));
  if (!unread || !stray) return [];
  const reason = `reads ${stray.text}, which is none of its CTEs, while nothing reads ${unread.name.text}`;
  return [{ reason, start: stray.start, unless: "table" }];
}

/** Checks a query from which a table or a view is to be made. `columnsOf` is given the parts of a table's name. */
export function checkQuery(
  text: string,
  dialect: DialectName,
  columnsOf: (name: readonly string[]) => KnownColumns | undefined,
): { refusals: SqlRefusal[]; columns: KnownColumns } {
  const ofTokens = refusedTokens(text, dialect);
  const [query, other] = ofTokens.length > 0 ? [] : parse(text, dialect);
  if (query?.kind !== "query" || other) return { refusals: ofTokens, columns: UNKNOWN };

  const checker = new Checker(dialect, columnsOf);
  const columns = checker.query(query, new Map());
  const nodes: Node[] = [];
  forEachNode(query, (node) => nodes.push(node));
  const forms = nodes.flatMap((node) => {
    const form = describeRefusedForm(node, dialect);
    return form ? { ...form, start: node.start } : [];
  });
  const repeat = refuses(dialect, "repeatedColumn") ? findRepeat(columns.names) : undefined;
  const repeats = repeat
    ? [{ reason: `makes two columns named ${repeat}`, start: query.body.start, restsOnStars: true }]
    : [];
  return {
    refusals: [...checker.refusals, ...forms, ...strayNames(nodes), ...repeats],
    // Its readers are not to blame for its repeat.
    columns: repeat ? UNKNOWN : columns,
  };
}
