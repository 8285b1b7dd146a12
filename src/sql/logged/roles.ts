import type { Syntax } from "../dialects/syntax.js";
import { NAME, NUMBER, RESERVED, STRING, TERMINATOR, type Tokens } from "../lexer/token.js";
import { wordSet } from "../lexer/words.js";

/** Where a literal stands. Anywhere but as a `value`, it may name something or hold SQL. */
export type Role = "value" | "name" | "location" | "sql" | "body" | "position" | "path";

const SIZED_TYPES = wordSet(
  "varchar char character varying nvarchar nchar varchar2 decimal numeric number bignumeric string binary varbinary timestamp timestamptz timestamp_ntz timestamp_ltz timestamp_tz time datetime datetime2 float",
);
const BEFORE_BY = wordSet("group order cluster distribute sort");
const ENDS_KEYS = wordSet(
  "limit having window union except intersect minus select qualify offset fetch rows range",
);
const TRANSFERS = wordSet("copy unload export load bulk create insert alter");
const BEFORE_LOCATION = wordSet(
  "from join to into location inpath directory infile outfile bulk path url uri uris",
);
const PAIR_BUILDERS = /^(named_struct|jsonb?_build_object|object_construct(_keep_null)?|json_object)$/;
const NAME_TAKERS = /^(identifier|table|sp_rename|table_changes|query_table|stream)$/;
const FILE_READERS = /^(read_\w+|(parquet|delta|iceberg)_scan|cloud_files|s3|gcs|file|url|hdfs)$/;
const SQL_RUNNERS = /^(unload|exec|execute|crosstab\d?|dblink|openquery|openrowset|external_query)$/;
const BEFORE_SQL = wordSet("immediate execute exec sp_executesql do plpgsql");

const ASSIGNS = wordSet("set declare let");

interface Level {
  /** The word before its bracket. */
  readonly owner: string;
  readonly isSubscript: boolean;
  readonly inPivot: boolean;
  inKeys: boolean;
  argument: number;
}

const top = (): Level => ({ owner: "", isSubscript: false, inPivot: false, inKeys: false, argument: 0 });

/** The role of each literal that is not a plain value, by its index. */
export function rolesOf(text: string, { tokens, starts, ends }: Tokens, syntax: Syntax): Map<number, Role> {
  const roles = new Map<number, Role>();
  const tag = (index: number): string => tokens[index]?.tag ?? "";
  let levels = [top()];
  let first = 0;
  let lastSelect = -1;
  let isRoutine = false;

  const stringRole = (index: number, level: Level): Role => {
    const [previous, verb] = [tag(index - 1), tag(first)];
    const isArgument = previous === "(" || previous === ",";
    if (isRoutine && previous === "as") return "body";
    if (BEFORE_SQL.has(previous)) return "sql";
    const isAssigned =
      previous === ":=" || previous === "for" || (ASSIGNS.has(verb) && /^(=|default)$/.test(previous));
    if (isAssigned && !/^(search_path|schema|catalog)$/.test(tag(index - 2))) return "sql";
    if (previous === "," && roles.get(index - 2) === "location") return "location";
    if (previous === "(" && level.owner === "bulk") return "location";
    if ((previous === "{" || previous === ",") && tag(index + 1) === ":") return "name";
    if (isArgument && SQL_RUNNERS.test(level.owner)) return "sql";
    if (previous === "language" || previous === "->" || previous === "->>" || level.isSubscript)
      return "name";
    if (previous === "as" || verb === "use" || tag(first + 1) === "sp_rename") return "name";
    if (verb === "set" && [1, 2].some((next) => /^(search_path|schema|catalog)$/.test(tag(first + next))))
      return "name";
    if (previous === "(" && NAME_TAKERS.test(level.owner)) return "name";
    if (isArgument && PAIR_BUILDERS.test(level.owner) && level.argument % 2 === 0) return "name";
    // The values of a PIVOT become the names of a table's columns.
    if (
      level.inPivot &&
      level.owner === "in" &&
      TRANSFERS.has(verb) &&
      isArgument &&
      /^[,)]$/.test(tag(index + 1))
    )
      return "name";
    if (previous === "(" && FILE_READERS.test(level.owner)) return "location";
    if (level.owner === "uris") return "location";
    const isOption = previous === "=" && (verb === "export" || (verb === "create" && levels.length < 3));
    const lead = isOption ? tag(index - 2) : previous;
    const isPlace = BEFORE_LOCATION.has(lead) && !/^(distinct|similar)$/.test(tag(index - 2));
    if (!isPlace || (isOption && lastSelect >= first)) return "value";
    return isOption || level.owner === "" || level.owner === "as" || level.owner === "from"
      ? "location"
      : "value";
  };

  const numberRole = (index: number, level: Level): Role => {
    const previous = tag(index - 1);
    const touches = ends[index - 1] === starts[index];
    if (touches && previous === ".") return "path";
    const rest = text.slice(starts[index], (ends[index] ?? 0) + 64);
    if (touches && previous === "-" && syntax.pathNames && /^(\d+[a-df-z_]|[\w-]*\.[a-z_`])/i.test(rest))
      return "path";
    const isItem = previous === "by" || previous === "," || previous === "(";
    const isWhole = isItem && tokens[index + 1]?.precedence === 0;
    return isWhole && (level.inKeys || SIZED_TYPES.has(level.owner)) ? "position" : "value";
  };

  for (const [index, token] of tokens.entries()) {
    const level = levels.at(-1) ?? top();
    if (token.tag === "select") lastSelect = index;
    if (token === STRING || token === NUMBER) {
      const role = token === STRING ? stringRole(index, level) : numberRole(index, level);
      if (role !== "value") roles.set(index, role);
    } else if (token.tag === "(" || token.tag === "[") {
      const owner = tag(index - (tag(index - 1) === "=" ? 2 : 1));
      const { flags = 0, tag: before = "" } = tokens[index - 1] ?? {};
      const followsOperand =
        ((flags & (NAME | RESERVED)) === NAME && before !== "array") || /^[)\]]$/.test(before);
      levels.push({
        owner,
        isSubscript: token.tag === "[" && followsOperand && ends[index - 1] === starts[index],
        inPivot: level.inPivot || owner === "pivot",
        inKeys:
          (owner === "on" && tag(index - 2) === "distinct") ||
          (level.inKeys && /^(rollup|cube|sets|by|[(,])$/.test(owner)),
        argument: 0,
      });
    } else if ((token.tag === ")" || token.tag === "]") && levels.length > 1) levels.pop();
    else if (token.tag === ",") level.argument++;
    else if (token.tag === "by") level.inKeys = BEFORE_BY.has(tag(index - 1));
    else if (ENDS_KEYS.has(token.tag)) level.inKeys = false;
    else if (token.flags & TERMINATOR) [levels, first, isRoutine] = [[top()], index + 1, false];
    else if (token.tag === "function" || token.tag === "procedure")
      isRoutine ||= /^(create|with)$/.test(tag(first));
    else if (token.tag === "begin" && index === first) first++;
  }
  return roles;
}
