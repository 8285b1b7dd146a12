import type { DialectName } from "../../model/platform.js";
import { SYNTAXES } from "../dialects/syntaxes.js";
import { tokenize } from "../lexer/lexer.js";
import { TERMINATOR } from "../lexer/token.js";
import { parse } from "../parser/index.js";
import type { Name } from "../tree/expression.js";
import type { Statement } from "../tree/statement.js";
import { forEachNode, tablesNamed } from "../tree/walk.js";
import { isChore } from "./chores.js";
import { wordsOfMasked } from "./mask.js";

/** The parts of a table's name as it is written, in lower case. */
export type TableName = readonly string[];

/** What a statement does, as far as that concerns the statements around it. */
export type Action =
  | { readonly does: "begin" | "commit" | "rollback" | "recover" | "reset" | "read" | "drop" | "empty" }
  | { readonly does: "write"; readonly fills: boolean; readonly overwrites?: boolean }
  | { readonly does: "use"; readonly level: "database" | "schema" | "either"; readonly name: TableName }
  | {
      readonly does: "create";
      readonly temporary: boolean;
      readonly ifAbsent: boolean;
      readonly filled: boolean;
    }
  | { readonly does: "rename" | "swap"; readonly from: TableName; readonly to: TableName };

export interface LoggedStatement {
  readonly text: string;
  /** Equal for statements that differ only in values, comments and layout. */
  readonly words: readonly string[];
  readonly action: Action;
  /** With the names of its CTEs. */
  readonly read: readonly TableName[];
  readonly written: readonly TableName[];
  readonly cutOff: boolean;
}

const CONTROLS = [
  ["begin", /^(begin|start\s+transaction)\b/i],
  ["commit", /^(commit|end)\b/i],
  ["recover", /^rollback\b.*\bto\b/is],
  ["rollback", /^(rollback|abort)\b/i],
  ["reset", /^(reset\s+(all|search_path)|discard\s+all)\b/i],
] as const;
/** Statements with these share variables, so they make sense only together. */
const SCRIPTED = new Set<Statement["kind"]>(["declare", "assign", "cursor", "fetch"]);
/** The word that a text stops in may be half a name. */
const LAST_NAME = /(?:[\w$#.-]|"[^"]*"|`[^`]*`){1,300}$/;
const NEAR_END = 16;

/** The statements of masked SQL that can bear on lineage or usage. `isCut` says that its end is known to be missing. */
export function statementsOf(text: string, dialect: DialectName, isCut: boolean): LoggedStatement[] {
  if (isChore(text, dialect)) return [];
  const nodes = parse(text, dialect);
  const pieces = piecesOf(text, nodes, dialect);
  return pieces.flatMap((piece, index) => {
    const own = text.slice(piece.start, piece.end).trim();
    const isLast = index === pieces.length - 1 && piece.end === text.length;
    if (!isLast || !(isCut || seemsCut(piece.nodes, own, text.length)))
      return described(own, piece.nodes, dialect, false);
    if (piece.nodes.length === 0 && own !== "") return [];
    // An open quote keeps it from being taken for a whole statement.
    const start = `${own.slice(0, -300)}${own.slice(-300).replace(LAST_NAME, "")} '`;
    return described(start, parse(start, dialect), dialect, true);
  });
}

function piecesOf(
  text: string,
  nodes: readonly Statement[],
  dialect: DialectName,
): { start: number; end: number; nodes: Statement[] }[] {
  const whole = { start: 0, end: text.length, nodes: [...nodes] };
  if (!text.includes(";") || nodes.some(({ kind }) => SCRIPTED.has(kind))) return [whole];
  const { tokens, starts, ends } = tokenize(text, SYNTAXES[dialect]);
  const pieces: (typeof whole)[] = [];
  let [start, first, next] = [0, 0, 0];
  for (const [index, { flags }] of tokens.entries()) {
    const end = starts[index] ?? 0;
    while ((nodes[next]?.start ?? Infinity) < end) next++;
    if (!(flags & TERMINATOR) || (next > first && (nodes[next - 1]?.end ?? 0) > (ends[index] ?? 0))) continue;
    pieces.push({ start, end, nodes: nodes.slice(first, next) });
    [start, first] = [ends[index] ?? 0, next];
  }
  return pieces;
}

function seemsCut(nodes: readonly Statement[], own: string, length: number): boolean {
  const last = nodes.at(-1);
  if (last?.kind === "unread")
    return last.errorAt >= length - NEAR_END || own.split("(").length > own.split(")").length;
  if (last?.kind !== "query" || /\bfrom\b/i.test(own)) return false;
  let columns = 0;
  forEachNode(last, ({ kind }) => {
    if (kind === "column") columns++;
  });
  return columns > 1;
}

function partsOf(name: Name): TableName {
  return name.map(({ key }) => key);
}

function described(
  text: string,
  nodes: readonly Statement[],
  dialect: DialectName,
  cutOff: boolean,
): LoggedStatement[] {
  const named = tablesNamed(nodes);
  const [read, written] = [named.read.map(partsOf), named.written.map(partsOf)];
  const [only] = nodes;
  const control = CONTROLS.find(([, pattern]) => pattern.test(text))?.[0];
  const action =
    (nodes.length === 1 && only && actionOf(only, written)) ||
    (nodes.length > 0 ? readOrWrite(written) : control && { does: control });
  return action ? [{ text, words: wordsOfMasked(text, dialect), action, read, written, cutOff }] : [];
}

function readOrWrite(written: readonly TableName[]): Action {
  return written.length > 0 ? { does: "write", fills: false } : { does: "read" };
}

function actionOf(node: Statement, written: readonly TableName[]): Action | undefined {
  switch (node.kind) {
    case "use":
      return { does: "use", level: node.level, name: partsOf(node.names[0] ?? []) };
    case "create": {
      const filled = node.query !== undefined || node.copies?.some(({ data }) => data) === true;
      return { does: "create", temporary: node.temporary, ifAbsent: node.ifNotExists, filled };
    }
    case "query": {
      const into = node.body.kind === "select" ? node.body.into : undefined;
      if (into?.kind !== "table") return undefined;
      return { does: "create", temporary: into.temporary, ifAbsent: false, filled: true };
    }
    case "drop":
      return { does: "drop" };
    case "truncate":
      return { does: "empty" };
    case "delete":
      return node.where || node.from || node.with || node.returning?.length ? undefined : { does: "empty" };
    case "insert":
    case "transfer":
      return written.length > 0 ? { does: "write", fills: true, overwrites: node.overwrite } : undefined;
    case "merge":
      return { does: "write", fills: true };
    case "alter":
      return moveOf(node);
    case "routine":
      return { does: "write", fills: false };
    default:
      return undefined;
  }
}

function moveOf({ table, alterations }: Extract<Statement, { kind: "alter" }>): Action | undefined {
  const from = partsOf(table);
  const [change] = alterations;
  if (change?.action === "setSchema")
    return { does: "rename", from, to: [change.schema.key, ...from.slice(-1)] };
  if (change?.action === "swap") return { does: "swap", from, to: partsOf(change.to) };
  if (change?.action !== "rename") return { does: "write", fills: false };
  return { does: "rename", from, to: [...from.slice(0, -change.to.length), ...partsOf(change.to)] };
}
