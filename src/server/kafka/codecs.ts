import { compressionsAlgorithms } from "@platformatic/kafka";
import { decompress as unzstd } from "fzstd";

const XERIAL_MAGIC = Buffer.from("82534e4150505900", "hex");
/** The magic and two version numbers. */
const XERIAL_HEAD = 16;

type Decompress = (data: Buffer) => Buffer;

const { gzip, snappy, lz4, zstd } = compressionsAlgorithms;
const unsnappyBlock = snappy.decompressSync;

const CODECS: Record<"gzip" | "snappy" | "lz4" | "zstd", Decompress> = {
  gzip: gzip.decompressSync,
  snappy: unsnappy,
  lz4: lz4.decompressSync,
  // Node has zstd only from 22.15.
  zstd: zstd.available ? zstd.decompressSync : (data) => Buffer.from(unzstd(data)),
};

/** Fills two holes in the client's table of codecs, each of which would cost every batch of a producer. */
export function completeCodecs(): void {
  for (const [name, decompress] of Object.entries(CODECS)) {
    const decompressSync: Decompress = (data) => {
      try {
        return decompress(data);
      } catch (error) {
        throw new Error(`it cannot be decompressed as ${name} (${error})`);
      }
    };
    Object.assign(compressionsAlgorithms[name as keyof typeof CODECS], { decompressSync });
  }
}

/** Java's producers frame their Snappy as a series of blocks, and librdkafka's do not. */
function unsnappy(data: Buffer): Buffer {
  if (!data.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return unsnappyBlock(data);
  const blocks: Buffer[] = [];
  for (let start = XERIAL_HEAD; start < data.length; ) {
    const end = start + 4 + data.readUInt32BE(start);
    blocks.push(unsnappyBlock(data.subarray(start + 4, end)));
    start = end;
  }
  return Buffer.concat(blocks);
}
