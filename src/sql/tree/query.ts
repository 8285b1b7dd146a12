import type { Call, Expression, Identifier, Name, SortKey, Span, Window } from "./expression.js";
import type { ColumnDefinition, Statement } from "./statement.js";

export interface SelectItem {
  readonly value: Expression;
  readonly alias?: Identifier;
  /** Spark's `explode(m) AS (k, v)`. */
  readonly aliases?: readonly Identifier[];
  /** T-SQL's `SELECT @x = ...`: the variable, with its sigil, in lower case. `+=` is spelled out. */
  readonly assignTo?: string;
}

export interface Grouping {
  /** Every key, with those inside ROLLUP, CUBE and GROUPING SETS laid flat. */
  readonly keys: readonly Expression[];
  readonly all?: boolean;
  /** Present with several grouping sets: their shape, such as `rollup(_,_)`. */
  readonly sets?: string;
}

/** Where `SELECT ... INTO` puts its result. In a routine's body, plain names are variables. */
export type Into =
  | { readonly kind: "table"; readonly name: Name; readonly temporary: boolean }
  | { readonly kind: "variables"; readonly names: readonly Name[] }
  | { readonly kind: "file"; readonly location: string };

/** FROM-first queries and each step of pipe syntax are written as plain SELECTs. */
export interface Select extends Span {
  readonly kind: "select";
  readonly items: readonly SelectItem[];
  readonly distinct?: boolean;
  readonly distinctOn?: readonly Expression[];
  /** BigQuery's `AS STRUCT` and `AS VALUE`; FOR XML and FOR JSON give one `document`. */
  readonly shape?: "struct" | "value" | "document";
  readonly into?: Into;
  readonly from?: From;
  /** With PREWHERE joined to it by `and`. */
  readonly where?: Expression;
  /** The conditions of START WITH and CONNECT BY. */
  readonly connectBy?: readonly Expression[];
  readonly groupBy?: Grouping;
  readonly having?: Expression;
  readonly windows?: readonly { readonly name: Identifier; readonly window: Window }[];
  readonly qualify?: Expression;
  /** A pipe step: the aliases of its input's tables stay visible to the next step. */
  readonly keepsAliases?: boolean;
}

export interface Values extends Span {
  readonly kind: "values";
  readonly rows: readonly (readonly Expression[])[];
}

/** A chain, applied left to right. MINUS is `except`. */
export interface SetOperation extends Span {
  readonly kind: "setOperation";
  readonly first: QueryBody;
  readonly rest: readonly {
    readonly operator: "union" | "intersect" | "except";
    readonly all: boolean;
    readonly byName: boolean;
    readonly body: QueryBody;
    /** The operator's offset. */
    readonly start: number;
    /** Where its last word ends, such as ALL or BY NAME. */
    readonly end: number;
  }[];
}

export type QueryBody = Select | Values | SetOperation | Query;

export interface CommonTable {
  readonly name: Identifier;
  readonly columns?: readonly Identifier[];
  /** A query, or a write with RETURNING. */
  readonly body: Statement;
  /** The columns that SEARCH and CYCLE add. */
  readonly addedColumns?: readonly Identifier[];
}

export interface With {
  readonly recursive: boolean;
  readonly tables: readonly CommonTable[];
  /** ClickHouse's `WITH expression AS name`. */
  readonly values?: readonly { readonly name: Identifier; readonly value: Expression }[];
}

export interface Query extends Span {
  readonly kind: "query";
  readonly with?: With;
  readonly body: QueryBody;
  /** Also SORT BY, CLUSTER BY and DISTRIBUTE BY. `ORDER BY ALL` is the keyword literal `all`. */
  readonly orderBy?: readonly SortKey[];
  /** The expressions of LIMIT, OFFSET, FETCH and TOP. */
  readonly limit?: readonly Expression[];
  /** ClickHouse's `LIMIT n BY ...`. */
  readonly limitBy?: readonly Expression[];
}

export interface Alias {
  /** Absent in `AS (a int, b text)`. */
  readonly name?: Identifier;
  readonly columns?: readonly Identifier[];
}

interface Aliasable extends Span {
  readonly alias?: Alias;
}

/**
 * A table, a CTE, or a path into an earlier table's array (`FROM t, t.items`).
 * `#temp` and `@variable` keep their sigils. `IDENTIFIER('a.b')` and `TABLE('a.b')` are read as the name.
 */
export interface TableSource extends Aliasable {
  readonly kind: "table";
  readonly name: Name;
  /** Clauses that choose rows, such as TABLESAMPLE, FINAL or time travel: their text, in lower case. */
  readonly modifiers?: string;
  /** The alias of `WITH OFFSET` or Redshift's `AT`. */
  readonly offset?: Identifier;
}

/** A path, URL or stage: `'a.csv'`, `@stage/path`, `` parquet.`/path` ``. */
export interface FileSource extends Aliasable {
  readonly kind: "file";
  readonly location: string;
}

export interface DerivedSource extends Aliasable {
  readonly kind: "derived";
  readonly query: Query;
}

/**
 * UNNEST, FLATTEN, LATERAL VIEW, ARRAY JOIN, `TABLE(f())`, OPENJSON, XMLTABLE and every other table function.
 * A table as an argument (`TABLE t`) is a subquery that selects all of it.
 */
export interface FunctionSource extends Aliasable {
  readonly kind: "function";
  readonly call: Call;
  /** Columns that the call declares, as in `COLUMNS (...)` or `WITH (...)`, laid flat. */
  readonly columns?: readonly ColumnDefinition[];
  readonly ordinality?: boolean;
  /** The alias of `WITH OFFSET`, or the word `offset` itself. */
  readonly offset?: Identifier;
}

export interface Join extends Span {
  /** A comma and CROSS APPLY are `cross`; OUTER APPLY and LATERAL VIEW OUTER are `left`. */
  readonly type: "inner" | "cross" | "left" | "right" | "full" | "semi" | "anti";
  readonly source: From;
  /** With ASOF's MATCH_CONDITION joined to it by `and`. */
  readonly on?: Expression;
  readonly using?: readonly Identifier[];
  readonly natural?: boolean;
  /** Other words that change the matching, in lower case: `asof`, `any`, `positional`, `right`. */
  readonly modifiers?: string;
}

/** A chain, applied left to right. It has an alias only when it is in parentheses. */
export interface JoinedSource extends Aliasable {
  readonly kind: "joined";
  readonly first: From;
  readonly joins: readonly Join[];
}

export interface PivotSource extends Aliasable {
  readonly kind: "pivot";
  readonly source: From;
  readonly aggregates: readonly SelectItem[];
  readonly keys: readonly Expression[];
  /** Absent when the data decides (`ANY`, a subquery, no list). Several keys give tuples. */
  readonly values?: readonly SelectItem[];
  readonly valuesQuery?: Query;
  readonly groupBy?: readonly Expression[];
}

export interface UnpivotSource extends Aliasable {
  readonly kind: "unpivot";
  readonly source: From;
  readonly valueColumns: readonly Identifier[];
  readonly nameColumn: Identifier;
  /** Each group has an expression for each value column, or one star. */
  readonly groups: readonly (readonly Expression[])[];
  readonly includeNulls: boolean;
}

export interface MatchSource extends Aliasable {
  readonly kind: "match";
  readonly source: From;
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly SortKey[];
  readonly measures: readonly SelectItem[];
  readonly allRows: boolean;
  /** The names in PATTERN and SUBSET. */
  readonly variables: readonly Identifier[];
  readonly definitions: readonly Expression[];
  /** The text of PATTERN and AFTER MATCH, in lower case. */
  readonly pattern: string;
}

export type From =
  | TableSource
  | FileSource
  | DerivedSource
  | FunctionSource
  | JoinedSource
  | PivotSource
  | UnpivotSource
  | MatchSource;
