import type { Table } from "../pipeline.js";
import { list, sql } from "../sql.js";
import { type Context, choose, column, type Forms, flat, maybe } from "./context.js";
import { aggregate, where } from "./expressions.js";
import { aliasedTable } from "./from.js";
import { write } from "./writes.js";

const variable = (c: Context) => c.random.pick(c.variables);

function scalar(c: Context, into = "") {
  const s = aliasedTable(c);
  return sql`select coalesce(${aggregate(flat(c), s)}, 0)${into} from ${s.sql}${where(flat(c), s)}`;
}

const insertValues = (c: Context, t: Table, values) =>
  sql`insert into ${t.name} (${c.random.pick(t.columns)}) values (${c.random.pick(values)});`;

const PROCEDURAL: Forms = {
  write: { weight: 4, make: write },
  "select into": { weight: 2, make: (c) => sql`${scalar(c, ` into ${variable(c)}`)};` },
  assignment: { make: (c) => sql`${variable(c)} := ${variable(c)} + (${scalar(c)});` },
  "insert of a variable": { weight: 2, make: (c, t) => insertValues(c, t, c.variables) },
  "row count": { make: (c, t) => sql`${write(c, t)} get diagnostics ${variable(c)} = row_count;` },
  found: {
    make(c, t) {
      const s = aliasedTable(c);
      return sql`perform 1 from ${s.sql} where ${column(c, s)} = 4; if found then ${insertValues(c, t, ["1"])} end if;`;
    },
  },
  "constant dynamic SQL": {
    make: (c, t) => sql`execute $run$${write({ ...c, variables: [] }, t)}$run$;`,
  },
  branch: {
    weight: 2,
    nests: true,
    make: (c, t) =>
      sql`if ${variable(c)} % 2 = 0 then ${body(c, t)}${maybe(c, 0.5, () => sql` else ${body(c, t)}`)} end if;`,
  },
  "early return": { make: (c) => `if ${variable(c)} % 3 = 1 then return; end if;` },
  "counted loop": {
    nests: true,
    make: (c, t) => sql`for i in 1..${variable(c)} % 3 loop ${body(c, t)} end loop;`,
  },
  "loop with exit": {
    nests: true,
    make: (c, t) =>
      sql`for i in 1..2 loop ${body(c, t)} ${c.random.pick(["exit", "continue"])} when ${variable(c)} % 2 = 1; ${body(c, t)} end loop;`,
  },
  "loop over a query": {
    weight: 2,
    make(c, t) {
      const s = aliasedTable(c);
      const [field, total] = [`rec.${c.random.pick(s.star)}`, variable(c)];
      const action = c.random.pick([
        insertValues(c, t, [field]),
        `${total} := ${total} + coalesce(${field}, 0);`,
      ]);
      return sql`for rec in select * from ${s.sql}${where(flat({ ...c, variables: [] }), s)} loop ${action} end loop;`;
    },
  },
};

function body(c: Context, table: Table, least = 1, most = 2) {
  return list(
    c.random.times(least, most, () => choose("statement", PROCEDURAL, c, table)),
    "\n  ",
  );
}

/** A PL/pgSQL block that changes the table. */
export function block(context: Context, table: Table) {
  const c = { ...context, depth: 1, variables: [context.fresh("v"), context.fresh("v")] };
  const declarations = c.variables.map((name) => `${name} bigint := 1; `).join("");
  const first = sql`${scalar(c, ` into ${c.variables[0]}`)};`;
  return sql`$$ declare ${declarations}rec record; begin\n  ${list([first, body(c, table, 2, 4)], "\n  ")}\nend $$`;
}
