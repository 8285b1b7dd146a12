/** The tree that @huggingface/jinja's parser gives. The package does not export these types. */
export interface Name {
  readonly type: "Identifier";
  readonly value: string;
}

export interface Call {
  readonly type: "CallExpression";
  readonly callee: Expression;
  readonly args: readonly Argument[];
}

export interface Keyword {
  readonly type: "KeywordArgumentExpression";
  readonly key: Name;
  readonly value: Expression;
}

export type Argument =
  | Expression
  | Keyword
  | { readonly type: "SpreadExpression"; readonly argument: Expression }
  | { readonly type: "KeywordSpreadExpression"; readonly argument: Expression };

export interface Slice {
  readonly type: "SliceExpression";
  readonly start?: Expression;
  readonly stop?: Expression;
  readonly step?: Expression;
}

export interface Member {
  readonly type: "MemberExpression";
  readonly object: Expression;
  readonly property: Expression | Slice;
  readonly computed: boolean;
}

interface Operator {
  readonly value: string;
}

export type Expression =
  | Name
  | Call
  | Member
  | { readonly type: "StringLiteral" | "IntegerLiteral" | "FloatLiteral"; readonly value: string | number }
  | { readonly type: "ArrayLiteral" | "TupleLiteral"; readonly value: readonly Expression[] }
  | { readonly type: "ObjectLiteral"; readonly value: ReadonlyMap<Expression, Expression> }
  | { readonly type: "UnaryExpression"; readonly operator: Operator; readonly argument: Expression }
  | {
      readonly type: "BinaryExpression";
      readonly operator: Operator;
      readonly left: Expression;
      readonly right: Expression;
    }
  | { readonly type: "FilterExpression"; readonly operand: Expression; readonly filter: Expression }
  | {
      readonly type: "TestExpression";
      readonly operand: Expression;
      readonly negate: boolean;
      readonly test: Name;
    }
  | { readonly type: "SelectExpression"; readonly lhs: Expression; readonly test: Expression }
  | {
      readonly type: "Ternary";
      readonly condition: Expression;
      readonly trueExpr: Expression;
      readonly falseExpr: Expression;
    };

export interface Macro {
  readonly type: "Macro";
  readonly name: Name;
  readonly args: readonly (Name | Keyword)[];
  readonly body: Block;
}

export interface Loop {
  readonly type: "For";
  readonly loopvar: Expression;
  readonly iterable: Expression;
  readonly body: Block;
  readonly defaultBlock: Block;
}

export type Statement =
  | Expression
  | Macro
  | Loop
  | { readonly type: "If"; readonly test: Expression; readonly body: Block; readonly alternate: Block }
  | {
      readonly type: "Set";
      readonly assignee: Expression;
      readonly value: Expression | null;
      readonly body: Block;
    }
  | {
      readonly type: "CallStatement";
      readonly call: Call;
      readonly callerArgs: Macro["args"] | null;
      readonly body: Block;
    }
  | { readonly type: "FilterStatement"; readonly filter: Expression; readonly body: Block }
  | { readonly type: "Comment"; readonly value: string }
  | { readonly type: "Break" | "Continue" };

export type Block = readonly Statement[];

export function isExpression(statement: Statement): statement is Expression {
  return /(Expression|Identifier|Ternary|Literal)$/.test(statement.type);
}
