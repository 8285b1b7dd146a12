import { BATCH_VERB, CLAUSE, INVALID, NAME, RESERVED, STRING, TERMINATOR } from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import type { Expression } from "../../tree/expression.js";
import type { Statement } from "../../tree/statement.js";
import { atStatementEnd, opensQuery } from "../lookahead.js";
import { startsSource } from "../names.js";
import { evaluation, subqueryOf } from "../nodes.js";
import type { Parser } from "../parser.js";

/** Passes over the rest of a statement that carries no lineage. Any subquery in it is still read. */
export function skipStatement(p: Parser): Statement | undefined {
  const { start } = p;
  const subqueries: Expression[] = [];
  let closer = 0;
  const mayNameSource = p.peek(-1) !== "set" && !FLOW.has(p.tag);
  for (p.next(); !p.atEnd() && (p.index <= closer || !endsHere(p)); ) {
    if (opensQuery(p) && p.peek() !== "from" && p.peek() !== "table") {
      p.next();
      subqueries.push(subqueryOf(p.query()));
      p.expect(")");
      continue;
    }
    if (p.token === INVALID && /['"`]/.test(p.textAt(p.index))) p.fail("an option");
    if (
      (p.index > closer && isProse(p)) ||
      (p.is("join") && p.peek() !== "policy" && p.peek() !== "group" && startsSource(p))
    )
      p.fail("an option");
    if ((p.is("select") && !AFTER_PRIVILEGE.has(p.peek())) || (!mayNameSource && startsSource(p)))
      p.fail("an option");
    if (p.is("(")) closer = Math.max(closer, p.closerOf(p.index) || p.fail("an option"));
    p.next();
  }
  return evaluation(subqueries, start, p.end);
}

const PROSE_ONLY = wordSet("the me please this these those my our your was were we you what how");

function isProse(p: Parser): boolean {
  if (p.isAny(".", "?", "!"))
    return p.touches() && p.has(NAME, -1) && (!p.touches(1) || p.has(TERMINATOR, 1));
  return (
    PROSE_ONLY.has(p.tag) &&
    p.has(NAME, 1) &&
    !p.has(RESERVED | CLAUSE | BATCH_VERB, 1) &&
    !p.touches() &&
    !["to", "owner"].includes(p.peek())
  );
}

const FLOW = wordSet("commit rollback close deallocate  savepoint save end");
const AFTER_PRIVILEGE = wordSet("on , ( to from any table using with as by sequence ; <end> )");
/** A verb after one of these is a privilege or an event, and starts no statement. */
const BEFORE_PRIVILEGE = wordSet("grant revoke deny , for audit noaudit after before or actions show");

function endsHere(p: Parser): boolean {
  if (p.is(")")) return true;
  if (p.sees("merge", "range") || p.sees("drop", "member")) return false;
  if (p.is("->>") && p.syntax.chainedStatements) return true;
  if (p.is("select") && p.peek(-1) === "for" && !["using", "to", "on", "with", "as"].includes(p.peek()))
    return true;
  if (BEFORE_PRIVILEGE.has(p.peek(-1)) || (p.peek(-1) === "with" && p.is("grant"))) return false;
  // In T-SQL, `ALTER DATABASE d SET ...` and `ALTER ROLE r DROP MEMBER u` go on.
  if (
    p.syntax.procedures === "batch" &&
    p.isAny("set", "drop", "alter") &&
    !p.startsLine() &&
    p.peek() !== "<variable>" &&
    p.peek() !== "table"
  )
    return false;
  return atStatementEnd(p);
}

/** Verbs of statements that carry no lineage, with what may come second. Asking for that keeps prose out. */
const SECOND_WORDS: Readonly<Record<string, string>> = {
  comment: "on if",
  start: "transaction replica slave group_replication",
  stop: "replica slave group_replication",
  lock: "table tables instance",
  unlock: "table tables instance",
  refresh: "materialized table function foreign streaming <string>",
  security: "label",
  reassign: "owned",
  discard: "all plans sequences temp temporary",
  flush:
    "tables table privileges logs hosts status local no_write_to_binlog binary engine error general relay slow optimizer_costs user_resources",
  purge: "table index recyclebin dba_recyclebin tablespace binary master",
  repair: "table local no_write_to_binlog",
  check: "table grant",
  checksum: "table",
  msck: "repair table",
  fsck: "repair",
  reorg: "table",
  uncache: "table",
  clear: "cache",
  add: "jar jars file files archive archives signature counter sensitivity",
  list: "jar jars file files archive archives <variable> <string>",
  ls: "<variable> <string>",
  remove: "<variable> <string> widget",
  rm: "<variable> <string>",
  put: "file <string>",
  get: "<variable> <string> stacked conversation",
  undrop: "table schema database tag dynamic iceberg external account notebook",
  backup: "database log certificate master service table symmetric all",
  restore: "database log table headeronly filelistonly verifyonly labelonly master service symmetric all",
  waitfor: "delay time (",
  enable: "trigger",
  disable: "trigger",
  change: "master replication",
  xa: "start begin end prepare commit rollback recover",
  system:
    "flush reload drop stop start sync restart restore shutdown kill wait enable disable unfreeze refresh load unload",
  convert: "to",
  generate: "symlink_format_manifest",
  flashback: "table database",
  associate: "statistics",
  disassociate: "statistics",
  administer: "key",
  save: "tran transaction",
  force: "install checkpoint",
  send: "on",
  move: "next prior first last absolute relative forward backward from in all conversation",
  sync: "schema table",
  compute: "stats incremental",
  dfs: "-",
  invalidate: "metadata",
  reload: "function functions",
};
/** Verbs that take at most one name, or options that no prose has. */
const SHORT = wordSet(
  "commit rollback abort savepoint release checkpoint reconfigure revert shutdown kill deallocate close listen unlisten notify " +
    "vacuum analyze analyse reindex cluster optimize reset unset pragma install uninstall attach detach dbcc setuser cancel " +
    "help show describe desc exists audit noaudit handler binlog whenever  signal resignal " +
    "readtext writetext updatetext lock grant revoke deny",
);
const PROSE = wordSet("the a an me us this that these those it my our your please is are was");
const secondWords = new Map<string, ReadonlySet<string>>();

export function isSkippable(p: Parser): boolean {
  const next = p.peek();

  if (p.isAny("grant", "revoke", "deny")) return namesGrantee(p);
  if (p.is("refresh") && p.has(NAME, 1) && (p.peek(2) === "." || p.has(TERMINATOR, 2))) return true;
  if (SHORT.has(p.tag))
    return !(PROSE.has(next) && p.has(NAME, 2) && !["to", "where", "zorder", "in"].includes(p.peek(2)));
  if (!Object.hasOwn(SECOND_WORDS, p.tag)) return false;
  const allowed = secondWords.get(p.tag) ?? wordSet(SECOND_WORDS[p.tag] ?? "");
  secondWords.set(p.tag, allowed);
  return allowed.has(next) && !(p.is("comment") && PROSE.has(p.peek(2)));
}

function namesGrantee(p: Parser): boolean {
  if (PROSE.has(p.peek()) && p.peek(2) !== "to" && p.peek(2) !== "from") return false;
  for (
    let ahead = 1;
    !p.has(TERMINATOR, ahead) && (p.peek(ahead) !== p.tag || p.peek(ahead + 1) === "option");
    ahead++
  ) {
    if (p.peek(ahead) === "to" || p.peek(ahead) === "from") return true;
  }
  return false;
}

/** EXPLAIN runs nothing, unless it is told to ANALYZE. */
export function explain(p: Parser): Statement | undefined {
  const verbs = [
    "select",
    "with",
    "insert",
    "update",
    "delete",
    "merge",
    "create",
    "values",
    "from",
    "replace",
    "execute",
    "declare",
    "refresh",
    "alter",
    "drop",
  ];
  const isDescribe = !p.is("explain");
  let runs = false;
  for (p.next(); !p.atEnd() && !(verbs.includes(p.tag) && p.peek() !== ".") && !opensQuery(p); p.next()) {
    runs ||= p.isAny("analyze", "analyse") && !["false", "off"].includes(p.peek());
    if (p.token === INVALID || (PROSE.has(p.tag) && p.has(NAME, 1) && p.token !== STRING))
      p.fail("a statement to explain");
  }
  if (p.atEnd() || (isDescribe && p.startsLine())) return undefined;
  const explained = p.grammar.statement(p);
  return runs && explained?.kind !== "query" ? explained : undefined;
}
