import { type Entry, fromBuffer, type ZipFile } from "yauzl";
import { KnockonError } from "../../model/errors.js";
import { ensureMemory } from "../../model/memory.js";
import { decodeText } from "../files/decode.js";
import { reasonOf } from "../files/file.js";

/** The largest real workbooks are a fraction of this, and XML seldom shrinks by more than 50 times. */
const MOST_BYTES = 256 * 2 ** 20;
const MOST_RATIO = 200;
const ALWAYS_SAFE_BYTES = 2 ** 20;

function findEntry(archive: Buffer, name: RegExp): Promise<{ zip: ZipFile; entry: Entry } | undefined> {
  return new Promise((resolve, reject) => {
    fromBuffer(archive, { lazyEntries: true, validateEntrySizes: true }, (error, zip) => {
      if (error) return reject(error);
      zip.on("error", reject).on("end", () => resolve(undefined));
      zip.on("entry", (entry: Entry) =>
        name.test(entry.fileName) ? resolve({ zip, entry }) : zip.readEntry(),
      );
      zip.readEntry();
    });
  });
}

/** It stops as soon as the entry turns out larger than it claims to be. */
function unzip(zip: ZipFile, entry: Entry, enough: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    zip.openReadStream(entry, (error, stream) => {
      if (error) return reject(error);
      const chunks: Buffer[] = [];
      let size = 0;
      stream.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size < enough) return;
        stream.pause();
        resolve(Buffer.concat(chunks));
      });
      stream.on("error", reject).on("end", () => resolve(Buffer.concat(chunks)));
    });
  });
}

export interface ZippedPart {
  readonly name: RegExp;
  /** How much of its start will do. By default, all of it is read. */
  readonly enough?: number | undefined;
  /** What to do about a damaged archive. */
  readonly fix: string;
}

/** The text of one part of a zipped BI file, if it has that part. Its data and images are never unzipped. */
export async function unzipPart(
  archive: Buffer,
  file: string,
  { name, enough = Infinity, fix }: ZippedPart,
): Promise<string | undefined> {
  const refuse = (problem: string, cause?: unknown): KnockonError =>
    new KnockonError("unreadable-file", `${file} ${problem}.`, fix, { cause });
  const damaged = (cause: unknown): never => {
    throw refuse(`cannot be unzipped (${reasonOf(cause)})`, cause);
  };
  const found = await findEntry(archive, name).catch(damaged);
  if (!found) return undefined;
  const { compressedSize, uncompressedSize } = found.entry;
  if (uncompressedSize > MOST_BYTES)
    throw refuse(`would unzip to more than the limit of ${MOST_BYTES / 2 ** 20} MiB`);
  if (uncompressedSize > Math.max(ALWAYS_SAFE_BYTES, compressedSize * MOST_RATIO))
    throw refuse(`would unzip to more than ${MOST_RATIO} times its size, as only a zip bomb does`);
  ensureMemory(2 * Math.min(uncompressedSize, enough), file);
  return decodeText(await unzip(found.zip, found.entry, enough).catch(damaged));
}
