const times = (count, make, separator = ", ") =>
  Array.from({ length: count }, (_, n) => make(n)).join(separator);

const procedureStep = (n) => `
  begin try
    select s.id, s.amount * @rate as amount into #step${n} from source${n} s with (nolock) where s.day = @day
    if @@rowcount = 0 goto done
    update w set amount = w.amount + @total from #step${n} w join rates r on r.id = w.id
    select @total = sum(amount) from #step${n}
    if @total < 0 return
    insert into target${n % 20} (id, amount) select id, amount from #step${n}
  end try
  begin catch
    insert into errors (message) values (error_message())
  end catch`;

/** Shapes that generators write. `sources` is how many source columns supply values. */
export const LARGE_INPUTS = {
  "a UNION of many tables": {
    size: 5000,
    sql: (size) => times(size, (n) => `select a from t${n}`, " union all "),
    sources: (size) => size,
  },
  "a UNION of many stars, with mixed operators": {
    size: 5000,
    sql: (size) =>
      `select a from (${times(size, (n) => `select * from t${n} union ${n % 2 ? "all" : ""}`, " ")} select * from t0) s`,
    sources: (size) => size,
  },
  "an OR of many terms": {
    size: 5000,
    sql: (size) => `select ${times(size, (n) => `c${n} = ${n}`, " or ")} from t`,
    sources: (size) => size,
  },
  "an AND of many terms": {
    size: 5000,
    sql: (size) => `select a from t where ${times(size, (n) => `c${n} = ${n}`, " and ")}`,
    sources: () => 1,
  },
  "a chain of CTEs": {
    size: 1000,
    sql: (size) =>
      `with c0 as (select a, b from t), ${times(size, (n) => `c${n + 1} as (select a + 1 a, max(b) over () b from c${n} where a > ${n})`)} select * from c${size}`,
    sources: () => 2,
  },
  "a chain of CTEs that each add a column": {
    size: 1000,
    sql: (size) =>
      `with c0 as (select * from t), ${times(size, (n) => `c${n + 1} as (select *, a${n} + 1 b${n} from c${n})`)} select * from c${size}`,
    sources: (size) => size + 1,
  },
  "diamonds of CTEs": {
    size: 50,
    sql: (size) =>
      `with c0 as (select id, a from t), ${times(size, (n) => `c${n + 1} as (select l.id, l.a + r.a a from c${n} l left join c${n} r on l.id = r.id)`)} select * from c${size}`,
    sources: () => 2,
  },
  "diamonds of unknown stars": {
    size: 50,
    sql: (size) =>
      `with c0 as (select * from t), ${times(size, (n) => `c${n + 1} as (select * from c${n} l join c${n} r using (id))`)} select a from c${size}`,
    sources: () => 1,
  },
  "many columns": {
    size: 2000,
    sql: (size) =>
      `with w as (select k, ${times(size, (n) => `sum(c${n}) s${n}`)} from t group by k) select ${times(size, (n) => `s${n}`)} from w`,
    sources: (size) => size,
  },
  "many joins": {
    size: 500,
    sql: (size) =>
      `select ${times(size, (n) => `t${n}.a a${n}`)} from t ${times(size, (n) => `left join t${n} on t${n}.id = t.id`, " ")}`,
    sources: (size) => size,
  },
  "a 10 MB VALUES list": {
    size: 350_000,
    sql: (size) => `insert into t (a, b, c) values ${times(size, (n) => `(${n}, 'name ${n}', null)`)}`,
    sources: () => 0,
  },
  "many statements": {
    size: 10_000,
    sql: (size) => times(size, (n) => `create table o${n} as select a from t${n}`, ";\n"),
    sources: (size) => size,
  },
  "many inserts into one table": {
    size: 20_000,
    sql: (size) => times(size, (n) => `insert into t (a, b) values (${n}, now())`, ";\n"),
    sources: () => 0,
  },
  "a 500 KB procedure": {
    size: 1000,
    dialect: "tsql",
    sql: (size) =>
      `create procedure p @day date, @rate int as begin declare @total int ${times(size, procedureStep, "")} done: end`,
    sources: (size) => 2 * size,
  },
};
