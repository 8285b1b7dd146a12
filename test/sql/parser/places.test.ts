import { expect, test } from "vitest";
import { parse } from "../../../src/sql/parser/index.js";
import { forEachNode } from "../../../src/sql/tree/walk.js";
import { unreadIn } from "./show.js";

test.each([
  ["postgres", "select 'é😀', \"Total\" from s.orders", ['"Total"', "s.orders"]],
  ["postgres", "do $x$ begin insert into t select total from orders; end $x$", ["orders", "total"]],
  [
    "postgres",
    "create function f() returns int as 'select ''a'' || total from orders' language sql",
    ["orders", "total"],
  ],
  [
    "postgres",
    "do 'begin create function f() returns int as ''select total from orders''; end'",
    ["orders", "total"],
  ],
  ["redshift", "unload ('select \\'a\\', total from orders') to 's3://b'", ["orders", "total"]],
  ["mysql", "/*!50001 select total from orders */", ["orders", "total"]],
] as const)("places are offsets into the whole script: %s %s", (dialect, sql, expected) => {
  const texts = [];
  forEachNode(parse(sql, dialect), (node) => {
    if (node.kind === "column" || node.kind === "table") texts.push(sql.slice(node.start, node.end));
  });
  expect(texts.sort()).toEqual(expected);
});

test.each([
  ["select 1; select a b ▶c from t; select 2", 'Expected the end of the statement but found "c".'],
  ["select f(a from t▶; select 2", 'Expected "," or ")" but found the end of the statement.'],
  ["select ▶'a from t", "Expected an expression but found a quote that is never closed."],
  ["do $$ begin update t ▶where a; end $$", 'Expected SET but found "where".'],
])("an unread statement says where and why: %s", (marked, message) => {
  const found = unreadIn(parse(marked.replace("▶", ""), "postgres"));
  expect(found).toMatchObject([{ errorAt: marked.indexOf("▶"), message }]);
});

test("dynamic SQL is read as part of a routine", () => {
  const into = (inRoutine: boolean) =>
    parse("select a into x from t", "postgres", { inRoutine })[0].body.into.kind;
  expect([into(false), into(true)]).toEqual(["table", "variables"]);
});
