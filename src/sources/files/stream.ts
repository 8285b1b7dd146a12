import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { KnockonError } from "../../model/errors.js";
import { decodePiece, isGzip, utf16Order } from "./decode.js";
import { reasonOf, type SourceFile, unreadable } from "./file.js";

const PIECE_BYTES = 64 * 1024;

async function* bytesOf(file: SourceFile): AsyncGenerator<Buffer> {
  const zipped = isGzip(file.start());
  const stored = createReadStream(file.path, { highWaterMark: PIECE_BYTES });
  // A failure on either side ends the loop below, which reports it.
  const stream: Readable = zipped
    ? pipeline(stored, createGunzip({ chunkSize: PIECE_BYTES }), () => {})
    : stored;
  try {
    yield* stream;
  } catch (cause) {
    if (!zipped || (cause as NodeJS.ErrnoException).syscall) throw unreadable(file.path, cause);
    const problem = `${file.path} cannot be unzipped: it is cut off or damaged (${reasonOf(cause)}).`;
    throw new KnockonError("unreadable-file", problem, "Copy or download it again.", { cause });
  }
}

/** The length of the bytes that end neither inside a character nor inside a line break. */
function wholeLength(bytes: Buffer, order: ReturnType<typeof utf16Order>): number {
  const width = order ? 2 : 1;
  const unitAt = (at: number): number =>
    order ? bytes[order === "big" ? "readUInt16BE" : "readUInt16LE"](at) : (bytes[at] ?? 0);
  const isOpen = (unit: number): boolean => unit === 13 || (order ? unit >> 10 === 0x36 : unit > 127);
  let end = bytes.length - (bytes.length % width);
  while (end > 0 && isOpen(unitAt(end - width))) end -= width;
  return end;
}

/** The text that `file.text()` gives, in pieces, so that a file of any size can be read. */
export async function* textPieces(file: SourceFile): AsyncGenerator<string> {
  let rest: Buffer = Buffer.alloc(0);
  let order: ReturnType<typeof utf16Order>;
  let isFirst = true;
  for await (const more of bytesOf(file)) {
    const bytes = rest.length > 0 ? Buffer.concat([rest, more]) : more;
    if (isFirst) order = utf16Order(bytes);
    const end = wholeLength(bytes, order) || (bytes.length > 16 * PIECE_BYTES ? bytes.length : 0);
    rest = bytes.subarray(end);
    const text = decodePiece(bytes.subarray(0, end), order);
    yield isFirst ? text.replace(/^\uFEFF+/, "") : text;
    isFirst = false;
  }
  yield decodePiece(rest, order);
}
