/**
 * Generated SQL is a tree of text, so that it can be shrunk or edited without a parser.
 * Nodes of one `role` can stand in for each other, as far as the engine accepts the result.
 */
export type Sql = string | SqlNode;
export type Role = "value" | "condition" | "query" | "relation" | "statement";

export interface SqlNode {
  readonly parts: readonly Sql[];
  readonly role?: Role;
  /** The form that made it. */
  readonly form?: string;
  /** Set on lists. */
  readonly separator?: string;
  /** A list that keeps a result deterministic, so no single item may be taken out. */
  readonly whole?: boolean;
  readonly optional?: boolean;
}

export function sql(texts: TemplateStringsArray, ...values): SqlNode {
  const toPart = (value) => (Array.isArray(value) ? list(value) : value?.parts ? value : String(value ?? ""));
  return { parts: texts.flatMap((text, at) => (at === 0 ? [text] : [toPart(values[at - 1]), text])) };
}

export const list = (parts: readonly Sql[], separator = ", "): SqlNode => ({ parts, separator });
export const totalOrder = (parts: readonly Sql[]): SqlNode => ({ ...list(parts), whole: true });
export const optional = (part: Sql): SqlNode => ({ parts: [part], optional: true });

export function render(node: Sql): string {
  if (typeof node === "string") return node;
  return node.parts.map(render).join(node.separator ?? "");
}

/** Every node, outermost first, with a function that gives the whole tree with that node replaced. */
export function* nodesOf(
  node: Sql,
  replace = (replacement: Sql) => replacement,
): Generator<[SqlNode, (replacement: Sql) => Sql]> {
  if (typeof node === "string") return;
  yield [node, replace];
  for (const [at, part] of node.parts.entries()) {
    yield* nodesOf(part, (replacement) => replace({ ...node, parts: node.parts.with(at, replacement) }));
  }
}

export const wordsOf = (text: string) => new Set(text.toLowerCase().match(/\w+/g));
