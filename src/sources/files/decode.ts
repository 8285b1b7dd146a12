import { isUtf8 } from "node:buffer";
import { constants, gunzipSync } from "node:zlib";

// Where Windows-1252 differs from Latin-1. Some Node releases decode the two alike, so we cannot ask Node.
const WINDOWS_1252_FROM_0X80 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

export function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** Unzips as much as there is, where the bytes are only the start of a file. */
export function unzipStart(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return Buffer.alloc(0);
  }
}

/** Without a byte-order mark, UTF-16 shows in the zero halves of its ASCII characters. */
export function utf16Order(bytes: Buffer): "little" | "big" | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "little";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "big";
  const pairs = Math.min(bytes.length, 4096) >> 1;
  let littleEndian = 0;
  let bigEndian = 0;
  for (let pair = 0; pair < pairs; pair++) {
    if (bytes[2 * pair + 1] === 0) littleEndian++;
    if (bytes[2 * pair] === 0) bigEndian++;
  }
  if (littleEndian > pairs / 8 && littleEndian > bigEndian * 4) return "little";
  if (bigEndian > pairs / 8 && bigEndian > littleEndian * 4) return "big";
  return undefined;
}

function characters(bytes: Buffer, order: ReturnType<typeof utf16Order>): string {
  if (order) {
    const whole = bytes.subarray(0, bytes.length & ~1);
    return (order === "big" ? Buffer.from(whole).swap16() : whole).toString("utf16le");
  }
  const marked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  if (marked || isUtf8(bytes)) return bytes.toString("utf8");
  // Files joined from several editors' work mix the two, and one stray byte must not garble every name.
  return bytes.toString("latin1").replace(/[\x80-\xff]+/g, (run) => {
    const runBytes = Buffer.from(run, "latin1");
    if (isUtf8(runBytes)) return runBytes.toString("utf8");
    return run.replace(/[\x80-\x9f]/g, (byte) => WINDOWS_1252_FROM_0X80.charAt(byte.charCodeAt(0) - 0x80));
  });
}

/** The text of UTF-8, UTF-16 or Windows-1252 bytes, with no byte-order mark and with `\n` ending each line. */
export function decodeText(bytes: Buffer): string {
  return decodePiece(bytes, utf16Order(bytes)).replace(/^\uFEFF+/, "");
}

/** Of a file whose start has told whether it is UTF-16. */
export function decodePiece(bytes: Buffer, order: ReturnType<typeof utf16Order>): string {
  const text = characters(bytes, order);
  return text.includes("\r") ? text.replace(/\r\r\n|\r\n?/g, "\n") : text;
}
