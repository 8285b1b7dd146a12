import fc from "fast-check";
import { expect, test } from "vitest";
import { digestText } from "../../src/model/knowledge/digest.js";
import { compress, decompress } from "../../src/store/database/compression.js";
import { DICTIONARY } from "../../src/store/database/dictionary.js";
import { SEARCH } from "./support.js";

const noise = (count) => Array.from({ length: count }, (_, index) => digestText(String(index))).join();
const USE = '{"type":"use","name":{"namespace":"postgres","name":"mart.orders"},"written":true}';

test.each([
  ["text from the dictionary", USE, 0.4],
  ["one character, repeated", JSON.stringify("a".repeat(1000)), 0.1],
  ["characters that share their first bytes", JSON.stringify("注文注意😀😁😀😂é".repeat(40)), 0.2],
  ["a repeat from far back", JSON.stringify([noise(1500), noise(1500)]), 0.6],
  ["more than the buffers hold", JSON.stringify(Array(40).fill(`${noise(500)}é`)), 0.1],
  ["text that does not repeat", noise(1), 1],
  ["text with a control character", `${USE}\n${USE}`, 1],
  ["no text", "", 1],
])("%s comes back as it was", (_, text, share) => {
  const packed = compress(text);
  expect(packed.length).toBeLessThanOrEqual(text.length * share);
  expect(packed).not.toContain("\0");
  expect(decompress(Buffer.from(packed).toString())).toBe(text);
});

test("any JSON comes back as it was", () => {
  const pieces = fc.array(fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("é", "è", "😀", USE)));
  fc.assert(
    fc.property(pieces, (some) => {
      const text = JSON.stringify([some, some.join(""), some.toReversed()]);
      expect(decompress(compress(text))).toBe(text);
    }),
    SEARCH,
  );
});

test("the dictionary is the one that stored rows point into", () => {
  expect(digestText(DICTIONARY)).toBe("Su6ufVOMAsNw8HFJYGcE");
});
