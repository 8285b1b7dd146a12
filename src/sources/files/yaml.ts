import {
  type Document,
  type DocumentOptions,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type ParseOptions,
  parseAllDocuments,
  parseDocument,
  type SchemaOptions,
  YAMLParseError,
} from "yaml";
import { ensureMemory } from "../../model/memory.js";

type Options = ParseOptions & DocumentOptions & SchemaOptions & { readonly uniqueKeys?: boolean };

/** How many values aliases may add to a file. A long text counts as one value for each `CHARACTERS_A_VALUE`. */
const MOST_VALUES_ADDED = 1_000_000;
const CHARACTERS_A_VALUE = 32;
const MOST_NESTING = 256;
/** What the parser holds for each sign that can start a value, and for each character. */
const BYTES_A_SIGN = 1500;
const BYTES_A_CHARACTER = 8;

interface Extent {
  readonly values: number;
  readonly depth: number;
}

/**
 * Puts what each alias stands for in its place, and adds any fault to the document's errors. The library's own guard
 * counts uses, which refuses one short anchor used often and lets a large one through. This counts what they add.
 */
class AliasExpander {
  /** An anchor has no extent while its own value is being walked. */
  readonly #anchors = new Map<string, { node: Node; extent?: Extent }>();
  added = 0;

  constructor(private readonly uniqueKeys: boolean) {}

  expand(document: Document): void {
    this.#anchors.clear();
    try {
      this.#walk(document, "contents", 0);
    } catch (error) {
      if (!(error instanceof YAMLParseError)) throw error;
      // An unquoted glob reads as an alias, and then explains any other error.
      document.errors[error.code === "BAD_ALIAS" ? "unshift" : "push"](error);
    }
  }

  #walk<Key extends PropertyKey>(parent: Record<Key, unknown>, key: Key, depth: number): Extent {
    const node = parent[key];
    if (isPair(node)) return together([this.#walk(node, "key", depth), this.#walk(node, "value", depth)]);
    if (!isNode(node)) return { values: 0, depth: 0 };
    if (isAlias(node)) {
      const { node: target, extent } = this.#anchors.get(node.source) ?? {};
      if (!target) throw fault(node, "BAD_ALIAS", `*${node.source} names no anchor`);
      if (!extent)
        throw fault(
          node,
          "RESOURCE_EXHAUSTION",
          `*${node.source} is inside its own anchor, and so has no end`,
        );
      this.added += extent.values;
      if (this.added > MOST_VALUES_ADDED)
        throw fault(
          node,
          "RESOURCE_EXHAUSTION",
          `its anchors expand past the limit of ${MOST_VALUES_ADDED} values`,
        );
      checkNesting(node, depth + extent.depth);
      // The copy shares the anchor's items, and keeps the alias's place for messages.
      parent[key] = Object.assign(Object.create(target), { range: node.range });
      return extent;
    }
    const anchored: { node: Node; extent?: Extent } = { node };
    if (node.anchor) this.#anchors.set(node.anchor, anchored);
    if (isCollection(node)) {
      checkNesting(node, depth + 1);
      const items: unknown[] = node.items;
      const inner = together(items.map((_, index) => this.#walk(items, index, depth + 1)));
      anchored.extent = { values: inner.values + 1, depth: inner.depth + 1 };
      if (this.uniqueKeys && isMap(node)) checkKeys(node.items.map((pair) => pair.key));
    } else
      anchored.extent = { values: 1 + Math.floor((node.source?.length ?? 0) / CHARACTERS_A_VALUE), depth: 0 };
    return anchored.extent;
  }
}

function together(extents: readonly Extent[]): Extent {
  return extents.reduce((a, b) => ({ values: a.values + b.values, depth: Math.max(a.depth, b.depth) }), {
    values: 0,
    depth: 0,
  });
}

function fault({ range }: Node, code: YAMLParseError["code"], message: string): YAMLParseError {
  return new YAMLParseError([range?.[0] ?? 0, range?.[1] ?? 0], code, message);
}

const TOO_DEEP = `it nests past the limit of ${MOST_NESTING} levels`;

function checkNesting(node: Node, depth: number): void {
  if (depth > MOST_NESTING) throw fault(node, "RESOURCE_EXHAUSTION", TOO_DEEP);
}

/** The library compares every key with every other, which takes minutes in a wide mapping. */
function checkKeys(keys: readonly unknown[]): void {
  const seen = new Set<unknown>();
  for (const key of keys.filter(isScalar)) {
    if (seen.has(key.value)) throw fault(key, "DUPLICATE_KEY", "Map keys must be unique");
    seen.add(key.value);
  }
}

function parseWith(
  parse: (options: Options) => Document[],
  text: string,
  name: string,
  { uniqueKeys = true, ...options }: Options,
): Document[] {
  let signs = 0;
  for (const sign = /[\n,:[{?]|- /g; sign.test(text); ) signs++;
  ensureMemory(signs * BYTES_A_SIGN + text.length * BYTES_A_CHARACTER, name);
  const documents = parse({ prettyErrors: false, logLevel: "error", ...options, uniqueKeys: false });
  const expander = new AliasExpander(uniqueKeys);
  for (const document of documents) {
    // The parser's own words are those of a stack overflow.
    for (const error of document.errors.filter(isPastLimit)) error.message = TOO_DEEP;
    expander.expand(document);
  }
  return documents;
}

/** Every YAML text is read by this or by `parseYamlDocuments`. With no `errors`, `toJS` is safe to call. */
export function parseYamlDocument(text: string, name: string, options: Options = {}): Document {
  const [document] = parseWith((all) => [parseDocument(text, all)], text, name, options);
  return document as Document;
}

export function parseYamlDocuments(text: string, name: string, options: Options = {}): Document[] {
  return parseWith((all) => parseAllDocuments(text, all), text, name, options);
}

export function isPastLimit({ code }: Pick<YAMLParseError, "code">): boolean {
  return code === "RESOURCE_EXHAUSTION";
}

/** The problem, to follow a file's name and line, and its fix. */
export function explainYamlError({
  code,
  message,
}: Pick<YAMLParseError, "code" | "message">): [problem: string, fix: string] {
  if (isPastLimit({ code })) return [`${message}.`, "Use fewer anchors inside anchors, and fewer levels."];
  if (code === "BAD_ALIAS")
    return [`${message}.`, 'A value that starts with * needs quotes, as in "*.orders".'];
  return [`this is not valid YAML: ${message}.`, "Check the indentation (spaces, not tabs) and quotes."];
}

/** Where the last key of the path is, or the nearest one above it that exists. */
export function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && `${item.key.value}` === key)
      : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const start = pair?.key ?? node;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
  }
  return offset;
}
