/**
 * Compresses the JSON in a row's `body`, by replacing text that has come before with a reference to it (LZ77).
 *
 * It is our own because most bodies are a few hundred bytes: Node's zlib takes about 20 microseconds to start on
 * each, and without a dictionary finds little to save. The result is still text, since JSON never holds a control
 * character and those are free to start a reference:
 *
 *     \x01                  marks a compressed body
 *     \x02-\x1e  d d        copy 4 to 32 bytes, from `dd` bytes back
 *     \x1f  n  d d d        copy 6 + `n` bytes, from `ddd` bytes back
 *
 * Digits are in base 127, and written as \x01 to \x7f because PostgreSQL cannot store \x00.
 */
import type { Row } from "./database.js";
import { DICTIONARY } from "./dictionary.js";
import type { Table } from "./schema.js";

/** SQL must not look inside the `body` of these tables, nor compare it: equal bodies may compress differently. */
export const COMPRESSED_TABLES: readonly Table[] = [
  ...(["documents", "facts", "summaries", "analyses", "mentions", "postings", "jobs"] as const),
  ...(["events", "parts", "runs", "measurements", "executions", "tallies", "readings"] as const),
];

const MARK = 0x01;
const LONG_COPY = 0x1f;
const BASE = 127;
const SHORT = { least: 4, most: 32, reach: BASE ** 2 };
const LONG = { least: 6, most: 5 + BASE, reach: BASE ** 3 };
/** How many earlier places with the same four bytes are compared. */
const MOST_TRIES = 12;
const HASH_BITS = 14;
const CHAIN_SIZE = 2 ** 16;

const START = DICTIONARY.length;
/** The dictionary, and after it the plain text at hand. Reused, as are the others, unless a body is too large. */
const plainBuffer = Buffer.concat([Buffer.from(DICTIONARY)], 2 ** 18);
const packedBuffer = Buffer.allocUnsafe(2 ** 18);

/** For each hash of four bytes, its latest place; and for each place, the one before it with the same hash. */
const latest = new Int32Array(2 ** HASH_BITS);
const earlier = new Int32Array(START + CHAIN_SIZE);
let latestInDictionary: Int32Array | undefined;
/** Which body each entry of `latest` is from, which saves clearing it for every row. */
const owners = new Int32Array(2 ** HASH_BITS);
let bodyNumber = 0;

export function compressRows(table: Table, rows: readonly Row[]): readonly Row[] {
  if (!COMPRESSED_TABLES.includes(table)) return rows;
  return rows.map((row) => (typeof row.body === "string" ? { ...row, body: compress(row.body) } : row));
}

/** Changes the rows that a query gave. A body must keep the name `body` in a query, or it stays compressed. */
export function decompressRows<Result>(rows: Result[]): Result[] {
  for (const row of rows as { body?: unknown }[])
    if (typeof row.body === "string") row.body = decompress(row.body);
  return rows;
}

/** Gives the text itself if it has a control character, or cannot be made shorter. */
export function compress(text: string): string {
  latestInDictionary ??= indexDictionary();
  bodyNumber = (bodyNumber + 1) | 0;
  const fits = START + 3 * text.length < plainBuffer.length;
  const plain = fits ? plainBuffer : Buffer.concat([plainBuffer], START + Buffer.byteLength(text));
  const packed = fits ? packedBuffer : Buffer.allocUnsafe(plain.length);
  const words = new DataView(plain.buffer, plain.byteOffset);
  const end = START + plain.write(text, START);
  let size = 0;
  packed[size++] = MARK;
  for (let at = START; at < end; ) {
    const byte = plain[at] as number;
    if (byte <= LONG_COPY) return text;
    let length = 0;
    let distance = 0;
    if (at + 4 <= end && !isInsideCharacter(byte)) {
      const hash = hashWord(words.getInt32(at, true));
      let place = (owners[hash] === bodyNumber ? latest[hash] : latestInDictionary[hash]) as number;
      earlier[chainSlot(at)] = place;
      latest[hash] = at;
      owners[hash] = bodyNumber;
      const most = Math.min(LONG.most, end - at);
      for (let tries = MOST_TRIES; tries > 0 && place > 0 && at - place < LONG.reach; tries--) {
        if (plain[place + length] === plain[at + length]) {
          let same = 0;
          while (same + 4 <= most && words.getInt32(place + same, true) === words.getInt32(at + same, true))
            same += 4;
          while (same < most && plain[place + same] === plain[at + same]) same++;
          if (same > length) {
            length = same;
            distance = at - place;
            if (same === most) break;
          }
        }
        const next = earlier[chainSlot(place)] as number;
        place = next < place ? next : 0;
      }
      // What is left between copies has to be valid UTF-8.
      while (length > 0 && at + length < end && isInsideCharacter(plain[at + length] as number)) length--;
    }
    const isShort = length <= SHORT.most && distance < SHORT.reach;
    if (length < (isShort ? SHORT : LONG).least) {
      packed[size++] = byte;
      at++;
      continue;
    }
    if (isShort) packed[size++] = MARK + 1 + length - SHORT.least;
    else {
      packed[size++] = LONG_COPY;
      packed[size++] = 1 + length - LONG.least;
      packed[size++] = 1 + Math.floor(distance / SHORT.reach);
    }
    packed[size++] = 1 + (Math.floor(distance / BASE) % BASE);
    packed[size++] = 1 + (distance % BASE);
    at += length;
  }
  return size < end - START ? packed.toString("utf8", 0, size) : text;
}

/** Text that was never compressed is given back as it is. */
export function decompress(text: string): string {
  if (text.charCodeAt(0) !== MARK) return text;
  const packed = 3 * text.length < packedBuffer.length ? packedBuffer : Buffer.allocUnsafe(3 * text.length);
  const size = packed.write(text);
  let plain = plainBuffer;
  let end = START;
  for (let at = 1; at < size; ) {
    if (end + LONG.most > plain.length) plain = Buffer.concat([plain], 2 * plain.length);
    const byte = packed[at++] as number;
    if (byte > LONG_COPY) {
      plain[end++] = byte;
      continue;
    }
    const isLong = byte === LONG_COPY;
    const length = isLong ? (packed[at++] as number) - 1 + LONG.least : byte - MARK - 1 + SHORT.least;
    let distance = 0;
    for (let digits = isLong ? 3 : 2; digits > 0; digits--)
      distance = distance * BASE + (packed[at++] as number) - 1;
    for (const stop = end + length; end < stop; end++) plain[end] = plain[end - distance] as number;
  }
  return plain.toString("utf8", START, end);
}

function indexDictionary(): Int32Array {
  const places = new Int32Array(2 ** HASH_BITS);
  for (let at = 1; at + 4 <= START; at++) {
    const hash = hashWord(plainBuffer.readInt32LE(at));
    earlier[at] = places[hash] as number;
    places[hash] = at;
  }
  return places;
}

/** A long body's places share their slots, and the dictionary's keep theirs. */
function chainSlot(place: number): number {
  return place < START ? place : START + (place & (CHAIN_SIZE - 1));
}

function hashWord(word: number): number {
  return Math.imul(word, 0x9e3779b1) >>> (32 - HASH_BITS);
}

function isInsideCharacter(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}
