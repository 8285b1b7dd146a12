FROM 'a.parquet' SELECT a: b + 1, [x * 2 FOR x IN l IF x > 1], {'a': 1}.a, MAP {'a': 1},
  l[1:-1], s.upper().lower(), list_transform(l, lambda x: x + 1), min(COLUMNS(* EXCLUDE (a))),
  COLUMNS('a.*') AS "x", 1_000, a // 2, j->'a'->>'b', #1, a::STRUCT(b INT)[], INTERVAL (a) DAY,
  count() USING SAMPLE 10% (bernoulli) ORDER BY ALL DESC LIMIT 10%;

-- next script
PIVOT t ON y IN (1, 2), z USING sum(a) AS s GROUP BY c ORDER BY c;
UNPIVOT t ON COLUMNS(* EXCLUDE a) INTO NAME n VALUE v;
CREATE MACRO m(a, b := 1) AS a + b;
CREATE MACRO n(a) AS TABLE SELECT a;
COPY t TO 'a.csv' (HEADER);
INSERT OR IGNORE INTO t BY NAME FROM u;
INSTALL httpfs;
LOAD httpfs;
ATTACH 'a.db' AS a (READ_ONLY);
SUMMARIZE t;
CREATE SECRET (TYPE s3);
SET VARIABLE a = 1;
CREATE TABLE x AS FROM read_csv('a', header = true, columns = {'a': 'INT'}) POSITIONAL JOIN u;
COPY FROM DATABASE a TO b;

-- next script
SELECT * LIKE 'a%', * RENAME (a AS b), s.*, l[-1], l[1:2:1], 'a'[1], 'a'.upper(), {a: 1},
  struct_pack(a := 1), a ** 2, a ^@ 'a', list(a ORDER BY b), sum(a) FILTER (b), x -> x,
  row_number(ORDER BY a) OVER (), a::INT[3], a::UNION(n INT), a::ENUM('a'), TRY(a), INTERVAL 1 YEAR,
  COLUMNS(c -> c LIKE 'a'), UNPACK(COLUMNS(*)), a IN [1], $a, a COLLATE NOCASE.NOACCENT,
  FROM x: t, (DESCRIBE t), (SHOW TABLES), range(1) r(a), 'a.csv' b, u AT (VERSION => 1),
  v TABLESAMPLE reservoir(10%), (PIVOT t ON a) ANTI JOIN w ON 1 WHERE a WINDOW w AS () QUALIFY a GROUP BY ALL,

-- next script
WITH RECURSIVE c(a) USING KEY (a) AS (SELECT 1) FROM recurring.c;
WITH p AS (PIVOT t ON a || b IN (SELECT 1) USING (sum(c))) PIVOT p ON d;
CREATE TABLE t (a INT, b AS (a), c: INT,);
CREATE TYPE e AS ENUM (SELECT a FROM t);
EXPORT DATABASE 'a';
IMPORT DATABASE 'a';
COPY (FROM t) TO 'a' (FORMAT parquet);
PRAGMA a(1);
CHECKPOINT;
FORCE INSTALL a FROM b;
CALL f();
INSERT INTO t BY POSITION VALUES (1) ON CONFLICT DO NOTHING RETURNING *;
MERGE INTO t USING s USING (a) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT BY NAME;
CREATE MACRO f (a) AS a, (a, b) AS b;
FROM t INSERT INTO u;
USE a.b
