/** What parsing a JSON text would build. */
export interface JsonSize {
  readonly depth: number;
  /** About how many values it holds, at any depth. */
  readonly values: number;
  /** About how many bytes of heap they take. */
  readonly heapBytes: number;
}

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [
  ...'"\\,:[]{}',
].map((sign) => sign.charCodeAt(0));
const BYTES = { container: 56, item: 16, key: 24 };
/** No text builds more than this for each of its characters, so a short one need not be measured. */
export const MOST_HEAP_A_CHARACTER = 40;

/** Without building anything: 30 MB of `{},` would take most of a gigabyte. */
export function measureJson(json: string | Uint8Array): JsonSize {
  const codeAt = typeof json === "string" ? (at: number) => json.charCodeAt(at) : (at: number) => json[at];
  const { length } = json;
  let [level, depth, containers, commas, keys] = [0, 0, 0, 0, 0];
  for (let at = 0; at < length; at++) {
    const code = codeAt(at);
    if (code === QUOTE) {
      for (at++; at < length && codeAt(at) !== QUOTE; at++) if (codeAt(at) === BACKSLASH) at++;
    } else if (code === COMMA) commas++;
    else if (code === COLON) keys++;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      containers++;
      if (++level > depth) depth = level;
    } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) level--;
  }
  const heapBytes = containers * BYTES.container + commas * BYTES.item + keys * BYTES.key + 2 * length;
  return { depth, values: containers + commas, heapBytes };
}
