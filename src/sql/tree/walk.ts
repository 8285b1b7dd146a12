import type { Expression, Name } from "./expression.js";
import type { From, QueryBody } from "./query.js";
import type { Statement } from "./statement.js";

export type Node = Statement | QueryBody | From | Expression;

/** Calls `visit` on every node under `root`, parents first. It uses no recursion, so any depth is safe. */
export function forEachNode(root: object, visit: (node: Node) => void): void {
  const pending: object[] = [root];
  for (let value = pending.pop(); value !== undefined; value = pending.pop()) {
    if (Array.isArray(value)) {
      for (let index = value.length - 1; index >= 0; index--) {
        const item: unknown = value[index];
        if (typeof item === "object" && item !== null) pending.push(item);
      }
      continue;
    }
    const fields = value as Readonly<Record<string, unknown>>;
    const { kind } = fields;
    // An INTO or a transfer's end has a kind too, but no place.
    if (kind !== undefined && fields.start !== undefined) visit(value as Node);
    if (kind === "column" || kind === "literal" || kind === "table" || fields.quoted !== undefined) continue;
    for (const key in fields) {
      const field = fields[key];
      if (typeof field === "object" && field !== null) pending.push(field);
    }
  }
}

export interface TablesNamed {
  /** With the names of CTEs, and the aliases that UPDATE and DELETE aim at. */
  readonly read: Name[];
  readonly written: Name[];
}

function firstTable(source: From): Name[] {
  if (source.kind === "joined") return firstTable(source.first);
  return source.kind === "table" ? [source.name] : [];
}

function written(node: Node): readonly Name[] {
  switch (node.kind) {
    case "select":
      return node.into?.kind === "table" ? [node.into.name] : [];
    case "create":
      return [node.name, ...(node.writesTo ? [node.writesTo] : [])];
    case "insert":
      return [node.table];
    case "multiInsert":
      return node.targets.map(({ table }) => table);
    case "update":
    case "merge":
      return firstTable(node.target);
    case "delete":
      return node.targets.flatMap(firstTable);
    case "transfer":
      return node.to.kind === "table" ? [node.to.name] : [];
    case "alter":
      if (node.alterations.every(({ action }) => action === "names")) return [];
      return [
        node.table,
        ...node.alterations.flatMap((change) =>
          change.action === "giveRows"
            ? [change.other]
            : change.action === "rename" || change.action === "swap"
              ? [change.to]
              : [],
        ),
      ];
    case "drop":
    case "truncate":
      return node.tables;
    case "unread":
      return node.targets;
    default:
      return [];
  }
}

/** Every table that these statements name, in no particular order and with repeats. */
export function tablesNamed(statements: readonly Statement[], alsoVisit?: (node: Node) => void): TablesNamed {
  const named: TablesNamed = { read: [], written: [] };
  forEachNode(statements, (node) => {
    alsoVisit?.(node);
    if (node.kind === "table") named.read.push(node.name);
    else if (node.kind === "unread") for (const name of node.tables) named.read.push(name);
    else if (node.kind === "create") for (const { name } of node.copies ?? []) named.read.push(name);
    else if (node.kind === "routine" && node.on) named.read.push(node.on);
    else if (node.kind === "alter") {
      for (const change of node.alterations) {
        if (change.action === "takeRows") named.read.push(change.other);
        else if (change.action === "names") named.read.push(node.table);
      }
    } else if ("returning" in node) {
      for (const { into } of node.returning ?? []) if (into?.kind === "table") named.written.push(into.name);
    }
    for (const name of written(node)) named.written.push(name);
  });
  return named;
}
