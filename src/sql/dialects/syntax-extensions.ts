/** Forms that a few dialects have, and that would make ordinary SQL ambiguous in the others. */
export const NO_EXTENSIONS = {
  /** `5--1` is a subtraction. */
  spacedDashComments: false,
  /** Users define operators, such as `==>`. */
  customOperators: false,
  /** `and(a, b)` and `any(a)` are plain calls. */
  operatorsAsCalls: false,
  /** `x INT -> ...`. */
  typedLambdas: false,
  /** `5! = 120`, where others read a spaced `!=`. */
  factorial: false,
  /** `a NOT NULL` is a test. */
  postfixNotNull: false,
  /** `PARSE(text AS type)`. */
  parseIsCast: false,
  /** Trained models are objects of their own, as in `f(MODEL name)`. */
  modelArguments: false,
  /** `* EXCEPT name` needs no parentheses, and `COLUMNS(...)` takes the modifiers of a star. */
  columnTransformers: false,
  /** EXCLUDE may follow the whole select list. */
  trailingExclude: false,
  /** A SELECT may have no columns. */
  emptySelect: false,
  /** ORDER BY and LIMIT belong to a set operation's last arm. */
  armsHaveTails: false,
  /** `FORMAT name` ends a query, and rows of VALUES need no commas. */
  formatClause: false,
  /** `VALUES ... AS t(a)` and `(VALUES ...) (a)`. */
  inlineTables: false,
  /** `FROM STREAM name`. */
  streamSources: false,
  /** `FROM "a.csv"` is a file. */
  quotedFiles: false,
  /** `t@v1` is a version of `t`. */
  versionSuffixes: false,
  /** `AS OF SCN n` and `AS OF TIMESTAMP t`. */
  flashback: false,
  /** MAP and REDUCE stand for SELECT TRANSFORM. */
  scriptSteps: false,
  /** In an INSERT's columns, `a.b` is a field of `a` and not a column of table `a`. */
  compositeTargets: false,
  /** `PARTITION (p)` names a partition and not a column, and EXCHANGE moves rows both ways. */
  namedPartitions: false,
  /** A table's PARTITION BY takes an expression, and not a method such as RANGE. */
  partitionExpressions: false,
  /** Tables have engines, with FINAL, TTL, skip indexes, `AS table` and `VIEW ... TO table`. */
  tableEngines: false,
  /** `CREATE TABLE t (a INT) SELECT ...` is one statement. */
  columnsThenSelect: false,
  /** `CREATE TABLE t` may leave its columns to the first write. */
  inferredColumns: false,
  /** `ALTER TABLE t ADD a INT, b INT` goes on with the same verb. */
  alterLists: false,
  /** `USE DATABASE` chooses what others call a schema. */
  databaseIsSchema: false,
  /** CREATE EVENT defines a task. */
  scheduledEvents: false,
  /** `CREATE FUNCTION f AS (x) -> ...`. */
  lambdaFunctions: false,
  /** In `CREATE FUNCTION f AS 'text'`, the text names a Java class. */
  classFunctions: false,
  /** Parameters need no types, and one definition may list overloads. */
  macros: false,
  /** Any statement may be a routine's body, even SET. */
  bareBodies: false,
  /** `name := (statement)` keeps its result. */
  resultSets: false,
  /** `->>` joins statements. */
  chainedStatements: false,
};

export type Extensions = Readonly<typeof NO_EXTENSIONS>;
