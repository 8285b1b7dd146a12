import type { Extensions } from "./syntax-extensions.js";

/** Where a function takes a bare date part. With `arity`, only when it has that many arguments. */
export interface DatePartArgument {
  readonly position: number;
  readonly arity?: number;
  /** The function also takes a number there, so a short form such as `n` or `dec` is a column. */
  readonly takesNumber?: boolean;
}

/** The points on which dialects contradict each other. Everything else is accepted in all of them. */
export interface Syntax extends Extensions {
  /** `"text"` is a string and not a name. */
  readonly doubleQuotedStrings: boolean;
  readonly backslashEscapes: boolean;
  /** `'''text'''`. */
  readonly tripleQuotes: boolean;
  /** `$tag$text$tag$`. */
  readonly dollarQuotes: boolean;
  /** `[name]`. With `unlessList`, only where a subscript or an array cannot be meant. */
  readonly bracketNames: "always" | "never" | "unlessList";
  /** What `#` starts. */
  readonly hash: "comment" | "name" | "position" | "operator";
  /** `// comment`. */
  readonly slashComments: boolean;
  readonly nestedComments: boolean;
  /** A comment that starts with `!` and a version holds SQL. */
  readonly executableComments: boolean;
  /** `1st_quarter` is a name. */
  readonly digitNames: boolean;
  /** `my-project.sales.orders`, and dots inside quotes separate a name's parts. */
  readonly pathNames: boolean;
  /** `@name/path` is a stage. */
  readonly stages: boolean;
  /** `t@link` is a table of another database. */
  readonly databaseLinks: boolean;
  /** PROMPT, SPOOL, `@script` and other lines that SQL*Plus handles itself. */
  readonly sqlPlusLines: boolean;
  /** `.mode` and other lines that the shell handles itself. */
  readonly dotCommands: boolean;

  /** CREATE EXTERNAL TABLE is written with Hive's strings. */
  readonly hiveDefinitions: boolean;

  /** `value:a.b`. */
  readonly colonPaths: boolean;
  /** What `x -> y` is among a function's arguments. */
  readonly arrow: "lambda" | "json" | "either";
  /** Which words before a string give its type, as in `DATE '2020-01-01'`. */
  readonly typedLiterals: "none" | "temporal" | "common" | "any";
  /** `condition ? a : b`. */
  readonly ternary: boolean;
  /** `(expression AS name)` anywhere, and `WITH expression AS name`. */
  readonly inlineAliases: boolean;
  /** `SELECT name: expression`. */
  readonly prefixAliases: boolean;
  /** `SELECT name = expression`. */
  readonly equalsAliases: boolean;
  /** `COLUMNS(...)` chooses columns. */
  readonly columnsExpression: boolean;
  /** `f(parameters)(arguments)`. */
  readonly parametricCalls: boolean;
  /** `CONVERT(type, value)`, as against `CONVERT(value, type)`. */
  readonly convertTypeFirst: boolean;
  /** Words that are values without parentheses, besides the standard ones. */
  readonly niladic: readonly string[];
  readonly dateParts: ReadonlyMap<string, readonly DatePartArgument[]>;
  /** INTERSECT binds no tighter than UNION. */
  readonly flatSetOperations: boolean;
  /** `csv.name` and its like in FROM are files. */
  readonly formatPaths: boolean;

  /** The language of routines. `batch` needs no semicolons, its IF takes one statement and its bodies run to GO. */
  readonly procedures: "batch" | "plsql" | "plpgsql" | "compound";
  /** DECLARE opens a section that runs to BEGIN, and is not a statement by itself. */
  readonly declareSections: boolean;
  /** Outside a routine, `SET name = value` assigns to a variable and not to an option. */
  readonly setsVariables: boolean;
  /** Outside a routine, BEGIN may open a block and not only a transaction. */
  readonly topLevelBlocks: boolean;
}
