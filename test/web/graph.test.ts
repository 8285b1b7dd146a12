import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { OPERATIONS } from "../../src/app/operations.js";
import { ROUTES } from "../../web/api/routes.js";
import { edgeDiagram, neighboursOf, reach } from "../../web/graph/diagram.js";
import { place } from "../../web/graph/layout.js";
import { sceneOf } from "../../web/graph/scene.js";
import { spanOf } from "../../web/ui/sql-span.js";

test("the app's routes are the server's", () => {
  for (const [name, route] of Object.entries(ROUTES))
    expect(route, name).toEqual([OPERATIONS[name].method, OPERATIONS[name].path]);
});

test("in any graph, cycles and all, no neighbour is silently dropped and no boxes overlap", () => {
  const table = fc.oneof(fc.nat(3), fc.nat(45)).map((index) => `t${index}`);
  const end = fc.record({ dataset: table, column: fc.constantFrom(null, "*", ..."abcdefgh") });
  const edge = fc
    .record({ from: end, to: end })
    .map((ends) => ({ ...ends, type: "DIRECT", subtype: "IDENTITY", certainty: "exact" }));
  fc.assert(
    fc.property(fc.array(edge, { maxLength: 70, size: "max" }), (edges) => {
      const diagram = edgeDiagram([{ dataset: "t0" }], edges, [], []);
      const { boxes, lines } = place(sceneOf(diagram, {}, { opened: new Map(), revealed: new Map() }));
      const drawn = new Set(boxes.flatMap((box) => box.table?.id ?? []));
      const folded = boxes.flatMap((box) => box.fold?.members.map(({ id }) => id) ?? []);
      expect(new Set([...drawn, ...folded]).size).toBe(drawn.size + folded.length);
      for (const side of ["upstream", "downstream"]) {
        const next = neighboursOf(diagram.ties, side);
        const met = reach(diagram.roots, (id) => (drawn.has(id) ? next(id) : []));
        expect([...met].filter((id) => !drawn.has(id) && !folded.includes(id))).toEqual([]);
      }
      const overlap = (a, b) =>
        a !== b && a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
      expect(boxes.some((a) => boxes.some((b) => overlap(a, b)))).toBe(false);
      expect(lines.map(({ path }) => path).join()).not.toContain("NaN");
    }),
    { endOnFailure: true, numRuns: Number(process.env.KNOCKON_RUNS ?? 30) },
  );
});

describe("the marked expression", () => {
  const text = "select a,\n  a\nfrom t";
  const writtenAs = { file: "m.sql", lines: [4, 9, 0] };
  test.each([
    ["is the one at its place", {}, { line: 2, column: 3 }, "a", [12, 13]],
    [
      "follows a written line into compiled SQL",
      { writtenAs },
      { file: "m.sql", line: 9, column: 3 },
      "a",
      [12, 13],
    ],
    ["may be cut short", {}, { line: 1, column: 1 }, "select…", [0, 6]],
    ["is found elsewhere if it is there once", {}, { line: 7, column: 1 }, "from t", [14, 20]],
    ["is not guessed among several", {}, { line: 7, column: 1 }, "a", undefined],
  ])("%s", (_, code, at, expression, span) => {
    expect(spanOf({ text, firstLine: 1, ...code }, { at, expression })).toEqual(span);
  });
});
