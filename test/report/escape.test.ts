import { expect, test } from "vitest";
import {
  csvRow,
  dotLabel,
  markdownName,
  markdownText,
  mermaidLabel,
  printable,
} from "../../src/report/escape.js";
import { jsonReport } from "../../src/report/json.js";
import { render, styled } from "../../src/report/terminal.js";

const cell = (text) => csvRow([text]).trimEnd();

test.each([
  [printable, "a\x1b[2Jb\u202e\n\x9b", "a\\u001b[2Jb\\u202e\\u000a\\u009b"],
  [printable, "größe 表", "größe 表"],
  [cell, "=1+1", "'=1+1"],
  [cell, " +1", "' +1"],
  [cell, "@sum(a)", "'@sum(a)"],
  [cell, "\t-1", "\\u0009-1"],
  [cell, "a;=b", `"a;'=b"`],
  [cell, 'a,"b"', '"a,""b"""'],
  [markdownName, "raw.order_items", "`raw.order_items`"],
  [markdownName, "a|b`<img>", "a\\|b\\`&#60;img&#62;"],
  [markdownText, "[x](y) *b* _i_ snake_case", "\\[x\\](y) \\*b\\* \\_i\\_ snake_case"],
  [markdownText, "# title\n@team", "\\# title\\\\u000a@&#8203;team"],
  [mermaidLabel, 'a"]-->b#;`', '"a#34;#93;--#62;b#35;#59;#96;"'],
  [dotLabel, 'a\\"]; b\n', '"a\\\\\\"]; b\\\\u000a"'],
])("%o of %j", (escapeText, text, expected) => {
  expect(escapeText(text)).toBe(expected);
});

test("JSON in pieces is JSON, and holds nothing that a terminal would obey", () => {
  const value = {
    none: [],
    gone: undefined,
    list: [{ name: "a\u202e\x9b\n", inner: [1, {}] }, null],
    empty: {},
  };
  const text = [...jsonReport(value)].join("");
  expect(text).toBe(`${JSON.stringify(value, null, 2).replace("\u202e\x9b", "\\u202e\\u009b")}\n`);
});

test("colour wraps text only when it is asked for", () => {
  const lines = [[styled("red", "a\x1b"), false, " b "]];
  expect([...render(lines, true), ...render(lines, false)]).toEqual([
    "\x1b[31ma\\u001b\x1b[0m b\n",
    "a\\u001b b\n",
  ]);
});
