/** What parsing a JSON text would build. */
export interface JsonSize {
  readonly depth: number;
  /** About how many values it holds, at any depth. */
  readonly values: number;
  /** About how many bytes of heap they take. */
  readonly heapBytes: number;
}

const codeOf = (sign: string): number => sign.charCodeAt(0);
const [QUOTE, BACKSLASH, COMMA, COLON] = [codeOf('"'), codeOf("\\"), codeOf(","), codeOf(":")];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [
  codeOf("["),
  codeOf("]"),
  codeOf("{"),
  codeOf("}"),
];
const BYTES = { container: 56, item: 16, key: 24 };
/**
 * Far deeper JSON overflows the stack of whatever walks it. This is above the limit for one event, so that a merely
 * deep event spoils no other in its batch.
 */
export const MAX_JSON_NESTING = 1000;

/** Without building anything: 30 MB of `{},` would take most of a gigabyte. */
export function measureJson(json: string | Uint8Array): JsonSize {
  const codeAt = typeof json === "string" ? (at: number) => json.charCodeAt(at) : (at: number) => json[at];
  const { length } = json;
  let [level, depth, containers, commas, keys] = [0, 0, 0, 0, 0];
  for (let at = 0; at < length; at++) {
    const code = codeAt(at);
    if (code === QUOTE) {
      let escapes: number;
      do {
        at = typeof json === "string" ? json.indexOf('"', at + 1) : json.indexOf(QUOTE, at + 1);
        for (escapes = 0; codeAt(at - 1 - escapes) === BACKSLASH; ) escapes++;
      } while (escapes % 2 === 1);
      if (at < 0) break;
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
