import { compressionsAlgorithms } from "@platformatic/kafka";
import { decompress as unzstd } from "fzstd";

const XERIAL_MAGIC = Buffer.from("82534e4150505900", "hex");
/** The magic and two version numbers. */
const XERIAL_HEAD = 16;

const { snappy, zstd } = compressionsAlgorithms;
const unsnappyBlock = snappy.decompressSync;

/** Fills two holes in the client's table of codecs, each of which would stop a partition for good. */
export function completeCodecs(): void {
  Object.assign(snappy, { decompressSync: unsnappy });
  // Node has zstd only from 22.15.
  if (!zstd.available) Object.assign(zstd, { decompressSync: (data: Buffer) => Buffer.from(unzstd(data)) });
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
