import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { requireDialect } from "../../../src/model/platform.js";
import { parse } from "../../../src/sql/parser/index.js";
import { unreadIn } from "./show.js";

// A file for each dialect, dense with its rarer syntax. The scripts test the grammar, and are not meant to run.
const folder = join(import.meta.dirname, "accepted");

test.each(readdirSync(folder))("nothing in %s is unread", (file) => {
  const dialect = requireDialect(basename(file, ".sql"));
  const scripts = readFileSync(join(folder, file), "utf8").split("-- next script\n");
  const problems = scripts.flatMap((sql) =>
    unreadIn(parse(sql, dialect)).map(
      ({ message, errorAt }) => `${message} At: ${sql.slice(errorAt, errorAt + 60)}`,
    ),
  );
  expect(problems).toEqual([]);
});
