import { bindFrom } from "../bind/from.js";
import type { Binding, Scope } from "../bind/scope.js";
import { type Flow, NOTHING, rowsFrom } from "../flow/flow.js";
import type { Name } from "../tree/expression.js";
import type { From, Query, TableSource } from "../tree/query.js";
import type { Table } from "./table.js";

/** A table that an UPDATE, DELETE or MERGE changes, and its place in the statement's scope. */
export interface Target {
  readonly table: Table;
  readonly binding: Binding;
  /** It is reached through a CTE or a subquery, which chooses among its rows. */
  readonly through: boolean;
}

function leavesOf(from: From): From[] {
  return from.kind === "joined"
    ? [from.first, ...from.joins.map((join) => join.source)].flatMap(leavesOf)
    : [from];
}

function lastKey(name: Name): string | undefined {
  return name.at(-1)?.key;
}

/** T-SQL and MySQL name the target first, and then again, or by its alias, among the joined tables. */
function findRepeat(target: From, joined: readonly From[]): From | undefined {
  if (target.kind !== "table" || target.alias) return undefined;
  const key = lastKey(target.name);
  const sameName = joined.filter(
    (each) => each.kind === "table" && lastKey(each.name) === key && sameSchema(each, target),
  );
  return (
    joined.find((each) => target.name.length === 1 && each.alias?.name?.key === key) ??
    sameName.find((each) => !each.alias) ??
    (sameName.length === 1 ? sameName[0] : undefined)
  );
}

function sameSchema(one: TableSource, other: TableSource): boolean {
  const [first, second] = [one.name.at(-2), other.name.at(-2)];
  return !first || !second || first.key === second.key;
}

/** Binds the tables of a statement that changes rows in place, and works out which of them it changes. */
export class Targets {
  /** Those that the statement names as its targets. */
  readonly named: Target[] = [];
  readonly first: Target;
  /** What the joins decide. A target's own rows are not in it: a table is not upstream of itself. */
  readonly rows: Flow;

  constructor(
    targets: readonly From[],
    from: From | undefined,
    private readonly scope: Scope,
  ) {
    const joined = from ? leavesOf(from) : [];
    const repeats = targets.map((target) => {
      const repeat = findRepeat(target, joined);
      // Elsewhere, `UPDATE t ... FROM t AS other` is a join of the table with itself.
      const isSelfJoin =
        repeat?.alias && target.kind === "table" && repeat.alias.name?.key !== lastKey(target.name);
      return isSelfJoin && !scope.script.semantics.targetRepeatsInFrom ? undefined : repeat;
    });
    const leaves = targets.flatMap((target, position) => repeats[position] ?? leavesOf(target));
    scope.targets = new Map(leaves.map((leaf) => [leaf, undefined]));
    const sources = [...targets.filter((_, position) => !repeats[position]), ...(from ? [from] : [])];
    this.rows = rowsFrom(sources.map((source) => bindFrom(source, scope).rows));

    for (const leaf of leaves) {
      const binding = scope.targets.get(leaf);
      const name = this.tableBehind(leaf, scope);
      if (!binding || !name) continue;
      const through = leaf.kind !== "table" || name !== leaf.name;
      this.named.push({ table: scope.script.tables.resolve(name), binding, through });
    }
    scope.targets = undefined;
    this.first = this.named[0] ?? this.nowhere();
  }

  /** The target that has a column, for MySQL's UPDATE of several tables. */
  owning(binding: Binding | undefined, [column]: Name): Target {
    const label = column && this.scope.script.label(column);
    const hasColumn = (target: Target): boolean =>
      label !== undefined && target.binding.relation.find(label) !== undefined;
    return (
      this.named.find((target) => (binding ? target.binding === binding : hasColumn(target))) ?? this.first
    );
  }

  /** Looks through CTEs and subqueries for the table that a change to them would reach. */
  private tableBehind(from: From, scope: Scope, depth = 0): Name | undefined {
    const [first] = from.kind === "table" ? from.name : [];
    const common =
      first && from.kind === "table" && from.name.length === 1 ? findDefinition(first.key, scope) : undefined;
    const query = from.kind === "derived" ? from.query : common;
    if (!query || depth > 16) return from.kind === "table" ? from.name : undefined;
    const inner = query.body.kind === "select" && query.body.from ? leavesOf(query.body.from)[0] : undefined;
    return inner && this.tableBehind(inner, scope, depth + 1);
  }

  private nowhere(): Target {
    const { scope } = this;
    const table = scope.script.tables.create([], true);
    return { table, binding: scope.bindHidden(table.readAsTarget().withRows(NOTHING), ""), through: true };
  }
}

function findDefinition(key: string, scope: Scope): Query | undefined {
  for (let owner: Scope | undefined = scope; owner; owner = owner.parent) {
    for (const { definition } of owner.commonTables?.values() ?? []) {
      if (definition.name.key === key && definition.body.kind === "query") return definition.body;
    }
  }
  return undefined;
}
