import { basename, dirname, join } from "node:path";
import { isUndoScript } from "../../model/knowledge/migration.js";
import { kindAt, withSlashes } from "../files/file.js";

/** The comment lines with which a tool divides one file into the half that it applies and the half that undoes it. */
interface Markers {
  readonly down: RegExp;
  readonly up?: RegExp;
  /** `down` could be ordinary prose, so it counts only in a file that has `up` too. */
  readonly needsBoth?: boolean;
}

const MARKERS: readonly Markers[] = [
  // goose and sql-migrate
  {
    up: /^[ \t]*--[ \t]*\+(?:goose|migrate)[ \t]+up\b/im,
    down: /^[ \t]*--[ \t]*\+(?:goose|migrate)[ \t]+down\b/im,
  },
  // dbmate
  { up: /^[ \t]*--[ \t]*migrate:up\b/im, down: /^[ \t]*--[ \t]*migrate:down\b/im },
  // MyBatis Migrations
  { down: /^[ \t]*--[ \t]*\/\/[ \t]*@undo\b/im },
  // Play's evolutions
  { up: /^(?:#|--).*!Ups/m, down: /^(?:#|--).*!Downs/m },
  // tern
  { down: /^[ \t]*---- create above \/ drop below ----/m },
  // node-pg-migrate
  {
    up: /^[ \t]*--[ \t-]*up[ \t]+migration/im,
    down: /^[ \t]*--[ \t-]*down[ \t]+migration/im,
    needsBoth: true,
  },
  // node-sqlite, and others that write only the word
  { up: /^--[ \t-]*up[ \t:-]*$/im, down: /^--[ \t-]*down[ \t:-]*$/im, needsBoth: true },
];
const MAY_HAVE_MARKERS = /^[ \t]*(?:--|#).*(?:down|undo|drop below|!Ups|liquibase)/im;

/** Spaces in place of the text, so that what follows keeps its line and column. */
function blank(text: string): string {
  return text.replace(/[^\r\n]/g, " ");
}

function withoutDownSections(text: string, { up, down, needsBoth }: Markers): string {
  if (!down.test(text) || (needsBoth && !up?.test(text))) return text;
  let isDown = false;
  return text.replace(/.+/g, (line) => {
    isDown = down.test(line) || (isDown && !up?.test(line));
    return isDown ? blank(line) : line;
  });
}

/**
 * Liquibase writes a rollback in comments, which need no care, but for the block comment that holds one.
 * It ends a statement where the next changeset starts, with or without a semicolon.
 */
function liquibaseChangesets(text: string): string {
  return text
    .replace(/^[ \t]*\/\*[ \t]*liquibase[ \t]*rollback[ \t]*$[\s\S]*?(?:\*\/[ \t]*$|(?![\s\S]))/gim, blank)
    .replace(/^[ \t]*--[ \t]*ignoreLines:start\b[\s\S]*?^[ \t]*--[ \t]*ignoreLines:end\b/gim, blank)
    .replace(/^[ \t]*--[ \t]*changeset[ \t].*/gim, ";");
}

/** The part of a script that its migration tool runs to go forward. Everything in it keeps its place. */
export function forwardHalf(text: string): string {
  if (!MAY_HAVE_MARKERS.test(text)) return text;
  const forward = MARKERS.reduce(withoutDownSections, text);
  if (/^[ \t]*--[ \t]*liquibase formatted\b/im.test(text)) return liquibaseChangesets(forward);
  // Play's files start their comments with #, which most databases would not take.
  return /^#.*!Ups/m.test(text) ? forward.replace(/^#.*/gm, blank) : forward;
}

const UNDO_WORD = /(^|[._-])(?:down|undo|rollback|revert)(?=[._-])/i;
const UNDO_FOLDER = /^(.*[\\/])(down|undo|rollbacks?|revert|verify)([\\/].+)$/i;

/** Whether `undoesMigration` depends on which other files there are. */
export function mayUndoAnother(path: string): boolean {
  return (UNDO_FOLDER.test(path) || UNDO_WORD.test(basename(path))) && !isUndoScript(withSlashes(path));
}

/**
 * Whether the file takes a migration back or, as in Sqitch's `verify`, only tests that it ran. A name such as
 * `010_drill_down.sql` proves nothing, so the script that it would undo must be there too.
 */
export function undoesMigration(path: string): boolean {
  if (isUndoScript(path)) return true;
  const [, above = "", folder, rest = ""] = UNDO_FOLDER.exec(path) ?? [];
  const forward = folder === "verify" ? ["deploy"] : ["deploy", "up", "migrate", "migrations", "."];
  const twins = folder === undefined ? [] : forward.map((each) => join(above, each, rest));
  const name = basename(path);
  if (UNDO_WORD.test(name)) {
    const words = /rollback|undo|revert/i.test(name) ? ["$1up", "$1do", ""] : ["$1up"];
    for (const word of words)
      twins.push(join(dirname(path), name.replace(UNDO_WORD, word).replace(/^[._-]/, "")));
  }
  return twins.some((twin) => kindAt(twin) === "file");
}
