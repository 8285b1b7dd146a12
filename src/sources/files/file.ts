import "./heap.js";
import { constants } from "node:buffer";
import { createHash, hash } from "node:crypto";
import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { basename, extname, sep } from "node:path";
import { gunzipSync } from "node:zlib";
import { KnockonError } from "../../model/errors.js";
import { ensureMemory } from "../../model/memory.js";
import { decodeText, isGzip, unzipStart } from "./decode.js";

const HEAD_BYTES = 16 * 1024;
/** Shared, since most files are far shorter, and are copied out of it. */
const headBuffer = Buffer.allocUnsafe(HEAD_BYTES);
const CHUNK_BYTES = 256 * 1024;

/** A file that a scan has met. Its bytes are read once, so its fingerprint and its text always agree. */
export class SourceFile {
  /** In lower case, without a final `.gz`. */
  readonly name: string;
  /** Of `name`, with its dot. */
  readonly extension: string;
  #head: string | undefined;
  #stored: Buffer | undefined;

  constructor(
    /** Absolute. */
    readonly path: string,
    /** The user asked for this very file, and not just for its folder. */
    readonly named = false,
    /** For a version of it that is not on disk. */
    bytes?: Buffer,
  ) {
    this.#stored = bytes;
    this.name = basename(path).toLowerCase().replace(/\.gz$/, "");
    this.extension = extname(this.name);
  }

  /** Its first bytes, as they are stored. */
  start(): Buffer {
    return this.#stored?.subarray(0, HEAD_BYTES) ?? this.#attempt(() => readStart(this.path));
  }

  /** The start of its text: enough to tell what it is. */
  head(): string {
    if (this.#head === undefined) {
      const start = this.start();
      if (start.length < HEAD_BYTES) this.#stored ??= start;
      this.#head = decodeText(isGzip(start) ? unzipStart(start).subarray(0, HEAD_BYTES) : start);
    }
    return this.#head;
  }

  hash(): string {
    return hash("sha256", this.bytes(), "base64url");
  }

  /** Its time and the hash of its bytes, for a file that may be too large to keep in memory. */
  stamp(): string {
    return `${this.modifiedAt().getTime()} ${this.#attempt(() => hashInChunks(this.path))}`;
  }

  #unzipped(): Buffer {
    const stored = this.bytes();
    if (!isGzip(stored)) return stored;
    try {
      return gunzipSync(stored, { maxOutputLength: constants.MAX_STRING_LENGTH });
    } catch (cause) {
      if (cause instanceof RangeError) throw this.#tooLarge(cause);
      const problem = `${this.path} cannot be unzipped: it is cut off or damaged (${reasonOf(cause)}).`;
      throw new KnockonError("unreadable-file", problem, "Copy or download it again.", { cause });
    }
  }

  text(): string {
    const bytes = this.#unzipped();
    // The text, and one working copy of it.
    ensureMemory(2 * bytes.length, this.path);
    try {
      return decodeText(bytes);
    } catch (cause) {
      throw this.#tooLarge(cause);
    }
  }

  modifiedAt(): Date {
    return this.#attempt(() => statSync(this.path).mtime);
  }

  /** As they are stored. */
  bytes(): Buffer {
    this.#stored ??= this.#attempt(() => readFileSync(this.path));
    return this.#stored;
  }

  #tooLarge(cause: unknown): KnockonError {
    const problem = `${this.path} holds more than 512 MB of text.`;
    return new KnockonError("unreadable-file", problem, "Split it into smaller files.", { cause });
  }

  #attempt<T>(read: () => T): T {
    try {
      return read();
    } catch (cause) {
      throw unreadable(this.path, cause);
    }
  }
}

function readStart(path: string): Buffer {
  const descriptor = openSync(path, "r");
  try {
    return Buffer.from(headBuffer.subarray(0, readSync(descriptor, headBuffer)));
  } finally {
    closeSync(descriptor);
  }
}

function hashInChunks(path: string): string {
  const descriptor = openSync(path, "r");
  try {
    const [sum, chunk] = [createHash("sha256"), Buffer.allocUnsafe(CHUNK_BYTES)];
    for (let size = readSync(descriptor, chunk); size > 0; size = readSync(descriptor, chunk))
      sum.update(chunk.subarray(0, size));
    return sum.digest("base64url");
  } finally {
    closeSync(descriptor);
  }
}

export function reasonOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/\s+/g, " ");
}

export function unreadable(path: string, cause: unknown): KnockonError {
  const fix = "Check its permissions, or list it under `exclude` in knockon.yml.";
  return new KnockonError("unreadable-file", `Cannot read ${path} (${reasonOf(cause)}).`, fix, { cause });
}

/** Follows symbolic links. A broken or looping link is nothing. */
export function kindAt(path: string): "file" | "folder" | "other" | undefined {
  try {
    const status = statSync(path, { throwIfNoEntry: false });
    if (!status) return undefined;
    if (status.isFile()) return "file";
    return status.isDirectory() ? "folder" : "other";
  } catch {
    return undefined;
  }
}

export function withSlashes(path: string): string {
  return sep === "/" ? path : path.replaceAll(sep, "/");
}

/** Of two resolved paths, the second from the first: empty for the folder itself, `undefined` if outside it. */
export function pathWithin(folder: string, path: string): string | undefined {
  if (path === folder) return "";
  const prefix = folder.endsWith(sep) ? folder : folder + sep;
  return path.startsWith(prefix) ? withSlashes(path.slice(prefix.length)) : undefined;
}

/** Raise it when a reader gives something new for the same bytes, so that stores read their files again. */
const READERS_VERSION = 2;

/** Of everything, other than the readers' code, that decides what a document says. */
export function fingerprintOf(...parts: readonly unknown[]): string {
  return hash("sha256", JSON.stringify([READERS_VERSION, parts]), "base64url");
}
