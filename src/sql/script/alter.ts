import { copyOf, NOTHING, SiteRank } from "../flow/flow.js";
import type { Relation } from "../flow/relation.js";
import type { Name, Span } from "../tree/expression.js";
import type { Alter, Alteration, Remove, Statement } from "../tree/statement.js";
import { schemaColumn, writeComputedColumns } from "./define.js";
import { LastingTable } from "./lasting-table.js";
import type { ScriptState } from "./state.js";
import type { Definition, Table } from "./table.js";
import { TemporaryTable } from "./temporary-table.js";
import { createFrom, definitionOf, pairByName, write } from "./write.js";

export function runAlter(alter: Alter, script: ScriptState): void {
  const table = script.tables.resolve(alter.table);
  for (const alteration of alter.alterations) applyAlteration(table, alteration, alter, script);
}

function applyAlteration(table: Table, alteration: Alteration, alter: Alter, script: ScriptState): void {
  switch (alteration.action) {
    case "addColumn":
    case "retypeColumn":
      table.alter({ action: alteration.action, column: schemaColumn(alteration.column, script) }, alter);
      writeComputedColumns(table, [alteration.column], alter, script);
      return;
    case "dropColumn":
      table.alter({ action: "dropColumn", column: script.label(alteration.column).name }, alter);
      return;
    case "renameColumn": {
      const [column, to] = [script.label(alteration.column).name, script.label(alteration.to).name];
      table.alter({ action: "renameColumn", column, to }, alter);
      return;
    }
    case "addKey":
      table.alter(
        { action: "addKey", columns: alteration.columns.map((name) => script.label(name).name) },
        alter,
      );
      return;
    case "names":
      for (const name of alteration.columns) table.mention(script.label(name).name, name);
      return;
    case "setSchema":
      rename(table, [alteration.schema, ...alter.table.slice(-1)], alter, script);
      return;
    case "rename":
      // An unqualified new name stays in the old one's schema.
      rename(table, [...alter.table.slice(0, -alteration.to.length), ...alteration.to], alter, script);
      return;
    case "swap":
      swap(table, script.tables.resolve(alteration.to), alter, script);
      return;
    case "takeRows":
      moveRows(script.tables.resolve(alteration.other), table, alter, script);
      return;
    case "giveRows":
      moveRows(table, script.tables.resolve(alteration.other), alter, script);
      return;
  }
}

function moveRows(from: Table, to: Table, span: Span, script: ScriptState): void {
  const relation = from.read(span);
  write(to, { columns: pairByName(to, relation, script), rows: relation.rows, span }, script);
}

interface Moved {
  readonly relation: Relation;
  readonly definition: Definition;
  /** It was only declared here, so it is no more than a shape. */
  readonly empty: boolean;
}

function lift(table: Table, span: Span, script: ScriptState): Moved {
  const contents = table.contents(span);
  const site = script.locate(span);
  const relation = contents.withColumns(
    contents.columns.map((column) => column.withFlow(copyOf(column.flow).at(site, SiteRank.star))),
  );
  const described = table.definition ?? definitionOf(relation, "table", span);
  const definition = { ...described, schema: table.schema ?? described.schema, span };
  return { relation, definition, empty: table instanceof TemporaryTable && contents.rows === NOTHING };
}

function place(moved: Moved, table: Table, script: ScriptState): void {
  if (moved.empty) table.define(moved.definition);
  else createFrom(table, moved.relation, moved.definition, script);
}

function rename(table: Table, to: Name, alter: Alter, script: ScriptState): void {
  const moved = lift(table, alter, script);
  const staysTemporary = table instanceof TemporaryTable && table.declaredTemporary;
  const renamed = script.tables.create(to, staysTemporary, script.shortLived.has(alter));
  if (renamed === table) return;
  if (table instanceof LastingTable) table.forgetMovedWrites();
  if (table instanceof TemporaryTable) script.tables.dropTemporary(table);
  else
    table.alter(
      renamed instanceof LastingTable ? { action: "rename", to: renamed.name } : { action: "drop" },
      alter,
    );
  place(moved, renamed, script);
}

function swap(one: Table, other: Table, span: Span, script: ScriptState): void {
  // Each side gets needs of its own, or each would seem to read what the other does.
  const lifted = [one, other].map((table) => {
    script.needs = script.newNeeds();
    return { moved: lift(table, span, script), needs: script.needs };
  });
  for (const table of [one, other]) if (table instanceof LastingTable) table.forgetMovedWrites();
  for (const [position, { moved, needs }] of lifted.entries()) {
    script.needs = needs;
    place(moved, position === 0 ? other : one, script);
  }
}

export function runRemove(remove: Remove, script: ScriptState): void {
  for (const name of remove.tables) {
    const table =
      remove.kind === "truncate" ? script.tables.resolve(name) : script.tables.resolveDropped(name);
    if (remove.kind === "truncate") table.truncate(remove);
    else if (!(table instanceof TemporaryTable)) table.alter({ action: "drop" }, remove);
    else if (!script.control.conditional) script.tables.dropTemporary(table);
  }
}

function nameKey(name: Name): string {
  return name.map((part) => part.key).join(".");
}

/** The name that a statement brings into being, if any. */
function createdName(statement: Statement): Name | undefined {
  if (statement.kind === "create") return statement.name;
  if (
    statement.kind === "query" &&
    statement.body.kind === "select" &&
    statement.body.into?.kind === "table"
  ) {
    return statement.body.into.name;
  }
  const alteration = statement.kind === "alter" ? statement.alterations.at(-1) : undefined;
  if (statement.kind !== "alter" || alteration?.action !== "rename") return undefined;
  return [...statement.table.slice(0, -alteration.to.length), ...alteration.to];
}

/** Finds the tables that a run of statements creates and then drops or renames: scratch tables in all but name. */
export function findShortLived(
  statements: readonly Statement[],
  found: Set<Statement>,
  open = new Map<string, Statement>(),
): void {
  for (const statement of statements) {
    if (statement.kind === "block") findShortLived(statement.body, found, open);
    const isRename =
      statement.kind === "alter" && statement.alterations.some(({ action }) => action === "rename");
    const gone = statement.kind === "drop" ? statement.tables : isRename ? [statement.table] : [];
    for (const name of gone) {
      const creation = open.get(nameKey(name));
      if (creation) found.add(creation);
      open.delete(nameKey(name));
    }
    const created = createdName(statement);
    if (created) open.set(nameKey(created), statement);
  }
}
