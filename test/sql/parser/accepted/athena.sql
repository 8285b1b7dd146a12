CREATE TABLE t WITH (format = 'PARQUET', external_location = 's3://a', partitioned_by = ARRAY['a']) AS SELECT 1 WITH NO DATA;
UNLOAD (SELECT a FROM t) TO 's3://a' WITH (format = 'JSON');
CREATE EXTERNAL TABLE `a`(`b` struct<c:string>) ROW FORMAT SERDE 'a' WITH SERDEPROPERTIES ('a' = '\\', "b" = "\"") LOCATION 's3://a'; OPTIMIZE t REWRITE DATA USING BIN_PACK;

-- next script
USING EXTERNAL FUNCTION f(a VARCHAR) RETURNS VARCHAR LAMBDA 'x' SELECT f(a) FROM t

-- next script
SELECT "$path", CAST(ROW(1, 2) AS ROW(a INT, b ARRAY(ROW(c INT)))).a, TRY(a), reduce(a,
  0, (s, x) -> s + x, s -> s), MAP(ARRAY[1], ARRAY[2]), DECIMAL '1', listagg(a, ',') WITHIN GROUP (ORDER BY a) FROM "d"."t$partitions" FOR TIMESTAMP AS OF (current_timestamp - interval '1' day) CROSS JOIN UNNEST(a,
  b) WITH ORDINALITY AS u (x, y, n) OFFSET 1 LIMIT ALL

-- next script
PREPARE q FROM SELECT * FROM t WHERE a = ?;
EXECUTE q USING 1;
ALTER TABLE t EXECUTE optimize(a => '1') WHERE a = 1;
SET SESSION a.b = 1;
CREATE VIEW v SECURITY INVOKER AS SELECT 1;
WITH FUNCTION f(a int) RETURNS int RETURN a + 1 SELECT f(1);
SHOW STATS FOR (SELECT * FROM t);
