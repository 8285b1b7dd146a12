CREATE FUNCTION f(integer, b text DEFAULT 'a', OUT c double precision, VARIADIC d int[]) RETURNS SETOF record LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = a,
  b COST 10 AS $f$ #variable_conflict use_column
<<o>> DECLARE x t.a%TYPE := 1;
r record;
c CURSOR (k int) FOR SELECT * FROM t;
y ALIAS FOR $1;
z CONSTANT int[] NOT NULL DEFAULT '{}';
BEGIN SELECT a INTO STRICT x FROM t;
GET DIAGNOSTICS x = ROW_COUNT;
IF NOT FOUND THEN RAISE EXCEPTION 'a %', x USING ERRCODE = 'a', HINT = 'b';
ELSIF x > 1 THEN z[1] := 2;
r.a = 1;
END IF;
FOR r IN SELECT * FROM t LOOP CONTINUE WHEN r.a;
RETURN NEXT;
END LOOP;
FOR i IN REVERSE 10..1 BY 2 LOOP EXIT o WHEN i = 1;
END LOOP;
FOREACH x SLICE 1 IN ARRAY z LOOP NULL;
END LOOP;
RETURN QUERY EXECUTE format('a %I', x) USING 1;
PERFORM f(1) FROM t;
EXCEPTION WHEN unique_violation OR SQLSTATE '1' THEN GET STACKED DIAGNOSTICS x = MESSAGE_TEXT;
RAISE;
END o $f$;

-- next script
CREATE FUNCTION f(a int) RETURNS int AS 'select a + 1 from t where b = ''x''' LANGUAGE 'sql' IMMUTABLE RETURNS NULL ON NULL INPUT;

-- next script
CREATE FUNCTION f(a int) RETURNS int LANGUAGE sql RETURN a + 1;
CREATE PROCEDURE p() LANGUAGE sql BEGIN ATOMIC INSERT INTO t VALUES (1);
END;

-- next script
DO $$ DECLARE r record;
BEGIN FOR r IN EXECUTE 'select 1' LOOP EXECUTE 'a' || r.a INTO x;
END LOOP;
CASE x WHEN 1, 2 THEN NULL;
ELSE COMMIT;
END CASE;
WHILE x < 1 LOOP x := x + 1;
END LOOP;
OPEN c FOR SELECT 1;
FETCH c INTO a, b;
MOVE NEXT FROM c;
CLOSE c;
ASSERT x > 1, 'a';
INSERT INTO t VALUES (1) RETURNING id INTO x;
END $$;

-- next script
CREATE TRIGGER a BEFORE INSERT OR UPDATE OF a, b ON t REFERENCING NEW TABLE AS n FOR EACH ROW WHEN (OLD.* IS DISTINCT FROM NEW.*) EXECUTE FUNCTION f('a');

-- next script
CREATE RULE r AS ON INSERT TO t WHERE new.a > 1 DO INSTEAD (INSERT INTO u VALUES (new.a);
UPDATE v SET a = 1);

-- next script
COPY public.t (a, b) FROM stdin;
1	it's
\.

SELECT pg_catalog.setval('s', 1, true);

-- next script
\copy t from 'a.csv' csv header
\set x 1
\echo it's
SELECT :x, :'y', :"z" FROM :tbl \gset
\copy (select 1) to out.csv

-- next script
ALTER TABLE ONLY public.t ALTER COLUMN id SET DEFAULT nextval('s'::regclass), ALTER b TYPE int USING b::int,
  ALTER c DROP NOT NULL, DROP CONSTRAINT IF EXISTS x CASCADE, OWNER TO a, ENABLE ROW LEVEL SECURITY;

-- next script
ALTER TABLE t ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (SEQUENCE NAME s START WITH 1);
ALTER TABLE t ATTACH PARTITION p FOR VALUES FROM (1) TO (2);
ALTER TABLE t REPLICA IDENTITY FULL;

-- next script
ALTER DEFAULT PRIVILEGES FOR ROLE a IN SCHEMA s GRANT SELECT, UPDATE ON TABLES TO b;
REVOKE ALL ON SCHEMA public FROM PUBLIC;
GRANT SELECT (a), UPDATE (b) ON t TO u;

-- next script
CREATE POLICY p ON t FOR SELECT TO a USING (id IN (SELECT id FROM u));
CREATE POLICY q ON t FOR UPDATE USING (true) WITH CHECK (true);
CREATE POLICY r ON t FOR INSERT WITH CHECK (true);

-- next script
CREATE TABLE p PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE c (CHECK (a > 1), LIKE u INCLUDING ALL, EXCLUDE USING gist (a WITH &&)) INHERITS (t) WITH (fillfactor=70) TABLESPACE x;

-- next script
CREATE TABLE t (a timestamp(3) with time zone DEFAULT now() NOT NULL, b character varying(3)[],
  "c" public."my type", key text, index int, d numeric GENERATED ALWAYS AS (a * 2) STORED,
  e interval day to second, "end" int, period int) PARTITION BY RANGE (a);

-- next script
CREATE MATERIALIZED VIEW IF NOT EXISTS m (a) WITH (fillfactor=1) AS SELECT 1 WITH NO DATA;
REFRESH MATERIALIZED VIEW CONCURRENTLY m;
CREATE TEMP TABLE x ON COMMIT DROP AS TABLE t;

-- next script
CREATE AGGREGATE a(text) (SFUNC = f, STYPE = text);
CREATE DOMAIN d AS int CHECK (VALUE > 0);
CREATE TYPE e AS ENUM ('a');
COMMENT ON COLUMN t.a IS 'x';
CREATE EXTENSION IF NOT EXISTS x WITH SCHEMA public;
CREATE CAST (a AS b) WITH FUNCTION f(a) AS IMPLICIT;

-- next script
INSERT INTO t AS x (a) OVERRIDING SYSTEM VALUE SELECT 1 ON CONFLICT (lower(a)) WHERE b DO UPDATE SET (a,
  b) = ROW(excluded.a, 1) WHERE x.a > 1 RETURNING *;

-- next script
WITH RECURSIVE d AS (DELETE FROM ONLY t USING u WHERE t.a = u.a RETURNING t.*), e(a) AS NOT MATERIALIZED (SELECT 1) SEARCH DEPTH FIRST BY a SET o CYCLE a SET c USING p INSERT INTO x TABLE d;

-- next script
SELECT a[1:2], a[:2], (f(x)).*, (r).a, x ?| array['a'], x ? 'a', b'01', E'a\'b', 1e3, .5,
  interval '1' day, date '2020-01-01' + time '1:00', a NOT BETWEEN SYMMETRIC 1 AND 2, a = ANY(b),
  a LIKE ALL (ARRAY['a']), substring(a from 1 for 2), trim(both from a), overlay(a placing 'b' from 1),
  position('a' in b), extract(epoch from a - b), (a, b) OVERLAPS (c, d), a IS NOT DOCUMENT,
  count(*) FILTER (WHERE a) OVER w, mode() WITHIN GROUP (ORDER BY a), a AS from, b AS order FROM t WINDOW w AS (),
  v AS (w ORDER BY a) FOR NO KEY UPDATE OF t SKIP LOCKED;

-- next script
SELECT * FROM ROWS FROM (f(1) AS (a int), g()) WITH ORDINALITY x, LATERAL jsonb_to_recordset(j) AS y(a int,
  b text[]), t TABLESAMPLE SYSTEM (1) REPEATABLE (1), crosstab($$select 1$$) AS ct(a text),
  XMLTABLE('/a' PASSING d COLUMNS a int PATH 'a', n FOR ORDINALITY) z;

-- next script
SELECT xmlelement(name a, xmlattributes(b AS c), d), json_object('a': b, 'c' VALUE d ABSENT ON NULL RETURNING jsonb),
  JSON_VALUE(a, '$.a' RETURNING int DEFAULT 0 ON ERROR), a::double precision, a::"char",
  a::timestamp without time zone, a OPERATOR(pg_catalog.+) b, current_timestamp(3), collation for (a) FROM t

-- next script
BEGIN;
SET LOCAL statement_timeout TO 0;
SET TIME ZONE 'UTC';
LOCK t IN EXCLUSIVE MODE;
SAVEPOINT a;
RELEASE a;
VACUUM (ANALYZE) t;
ANALYZE t (a);
CLUSTER t USING i;
EXPLAIN (ANALYZE, FORMAT JSON) SELECT 1;
END;
RESET ALL;
LISTEN a;

-- next script
PREPARE q(int) AS SELECT $1;
EXECUTE q(1);
DEALLOCATE q;
DECLARE c CURSOR WITH HOLD FOR SELECT 1;
FETCH 10 FROM c;
CALL p(a => 1);

-- next script
CREATE FOREIGN TABLE f (a int OPTIONS (column_name 'b')) SERVER s OPTIONS (table_name 'x');
IMPORT FOREIGN SCHEMA a FROM SERVER s INTO b;
CREATE PUBLICATION p FOR TABLE t;
CREATE STATISTICS s ON a, b FROM t;

-- next script
SELECT * FROM t WHERE a = %s AND b = %(b)s AND c LIKE 'a%%' AND d IN %(d)s AND e=%s AND f > {{ ds }} AND g = '{{ ds }}' LIMIT %s

-- next script
{{ config(materialized='table', meta={'a': {'b': 1}}) }}
{# c #} select {{ dbt_utils.star(ref('a')) }}, x from {{ ref('a') }} a join {{ source('s', 't') }} b on 1=1 {% if is_incremental() %} where x > (select max(x) from {{ this }}) {% endif %}

-- next script
SELECT year, month, day, value, first, last, rows, range, window_id, count(*) count, 1 AS left,
  x "limit", zone, level, name, position, time, timestamp, interval_x, date, text, "user",
  filter, over_x FROM t

-- next script
CREATE FUNCTION f(character varying, timestamp with time zone, numeric(10,2), int[], s.t,
  "a" int = 1, OUT text) RETURNS TABLE(a int, "b" text) AS $$ SELECT 1, 'a' $$ LANGUAGE SQL PARALLEL SAFE SET work_mem TO '1MB' SET a FROM CURRENT;
CREATE FUNCTION g() RETURNS int AS 'lib', 'sym' LANGUAGE C STRICT;
CREATE FUNCTION h() RETURNS void LANGUAGE sql AS '';
CREATE FUNCTION i(t.a%TYPE) RETURNS t.a%TYPE AS $$ (SELECT 1) UNION (SELECT 2) $$ LANGUAGE sql;

-- next script
DO LANGUAGE plpgsql $$ DECLARE a int;
DECLARE b t%ROWTYPE;
c refcursor;
d NO SCROLL CURSOR IS SELECT 1;
type text;
BEGIN RAISE SQLSTATE '1' USING MESSAGE = 'a';
RAISE unique_violation;
RAISE NOTICE 'a'
'b';
RAISE EXCEPTION USING detail := a;
OPEN d;
OPEN c NO SCROLL FOR EXECUTE 'a' USING 1;
FETCH RELATIVE -2 FROM c INTO a;
FETCH NEXT IN c INTO a;
FOR b IN d(1) LOOP END LOOP;
FOR a, c IN SELECT 1, 2 LOOP END LOOP;
FOR b IN UPDATE t SET a = 1 RETURNING * LOOP END LOOP;
SELECT * FROM t INTO b;
SELECT INTO a, c 1, 2;
INSERT INTO t SELECT 1 RETURNING a INTO STRICT a;
a = 1;
b.c[1].d := 2;
RETURN QUERY INSERT INTO t VALUES (1) RETURNING a;
RETURN QUERY (SELECT 1);
EXCEPTION WHEN others THEN END $$;

-- next script
DO $$ BEGIN IF a IS NULL THEN RETURN;
END IF;
IF EXISTS (SELECT FROM t) THEN CREATE TEMP TABLE x AS SELECT 1;
END IF;
IF CASE WHEN a THEN 1 END = 1 THEN NULL;
END IF;
PERFORM * FROM t;
PERFORM;
PERFORM (WITH c AS (SELECT 1) SELECT 1);
WITH c AS (SELECT 1) SELECT * INTO a FROM c;
SET search_path = a;
EXECUTE a || b;
$1 := 2;
CALL p();
LOCK TABLE t;
ANALYZE t;
NOTIFY a, 'b';
DROP TABLE IF EXISTS x;
SHOW work_mem INTO x;
GET CURRENT DIAGNOSTICS a := PG_CONTEXT;
END;
$$

-- next script
CREATE TABLE t OF ty (a WITH OPTIONS PRIMARY KEY);
CREATE TABLE u ();
CREATE UNLOGGED TABLE v (a int REFERENCES u ON DELETE SET NULL (a) DEFERRABLE, b text COMPRESSION pglz COLLATE "C",
  c bit varying(3), d int ARRAY[3], UNIQUE NULLS NOT DISTINCT (a) INCLUDE (b)) USING heap WITHOUT OIDS;
CREATE TABLE x (a, b) AS VALUES (1, 2);
CREATE RECURSIVE VIEW r (a) AS SELECT 1;
CREATE TABLE p PARTITION OF t DEFAULT;
CREATE TABLE q PARTITION OF t (a DEFAULT 1) FOR VALUES FROM (MINVALUE) TO (1) PARTITION BY LIST (a);

-- next script
CREATE VIEW v WITH (security_barrier) AS VALUES (1) WITH CASCADED CHECK OPTION;
ALTER VIEW v ALTER a SET DEFAULT 1;
ALTER MATERIALIZED VIEW ALL IN TABLESPACE a SET TABLESPACE b;
ALTER TABLE IF EXISTS t * RENAME a TO b;
ALTER TABLE t RENAME CONSTRAINT a TO b;
ALTER TABLE t DETACH PARTITION p;
ALTER TABLE t NO INHERIT u;
ALTER TABLE t ADD PRIMARY KEY USING INDEX i;
ALTER TABLE t ALTER CONSTRAINT c DEFERRABLE;
ALTER INDEX i RENAME TO j;
ALTER FUNCTION f(int) OWNER TO a;
ALTER SEQUENCE s OWNED BY t.a;
ALTER ROLE r SET search_path = a;
ALTER SYSTEM SET a = 1;
ALTER EXTENSION e ADD TABLE t;
ALTER TYPE e ADD VALUE 'a';

-- next script
CREATE EVENT TRIGGER e ON ddl_command_start EXECUTE FUNCTION f();
CREATE CONSTRAINT TRIGGER c AFTER INSERT ON t FROM u DEFERRABLE FOR EACH ROW EXECUTE PROCEDURE f();
CREATE OPERATOR === (LEFTARG = int);
CREATE TEXT SEARCH CONFIGURATION c (COPY = a);
CREATE USER MAPPING FOR a SERVER s;
CREATE SCHEMA s CREATE TABLE t (a int) CREATE VIEW v AS SELECT 1;
CREATE RULE "_RETURN" AS ON SELECT TO t DO INSTEAD SELECT 1;
DROP OWNED BY a;
SECURITY LABEL ON TABLE t IS 'a';

-- next script
SELECT a <-> b, a @@@ b, a ~=~ b, a ?- b, @ -5, |/ 4, a # b, a >>= b, 2 ^ 3, a <<| b, a &&& b,
  a ==> b, a ~> 1, a *= b, a @+ b, a::int[][], '1'::interval hour, CAST(a AS timestamp(0) with time zone),
  ARRAY[[1], [2]], ARRAY[]::int[], (ARRAY[1])[1], a SIMILAR TO 'a' ESCAPE '#', substring(a SIMILAR 'a' ESCAPE '#'),
  normalize(a, NFC), a IS NFC NORMALIZED, GROUPING(a), xmlexists('a' PASSING BY REF b),
  xmlpi(name php, 'a'), xmlroot(a, version '1', standalone yes), xmlparse(document a),
  json_arrayagg(a ORDER BY b RETURNING jsonb), json_array(SELECT 1), s.mytype 'a', varchar(3) 'a',
  a ISNULL FROM t

-- next script
SELECT * FROM (a NATURAL FULL JOIN b) AS j (x), f() AS (a int), ONLY (t), t * x, JSON_TABLE(j,
  '$' AS p PASSING 1 AS x COLUMNS (a int EXISTS PATH '$', NESTED '$' COLUMNS (b text))) y,
  CAST(1 AS int), current_date, a JOIN b USING (x) AS u GROUP BY DISTINCT (), CUBE (a) ORDER BY a USING >,
  b NULLS FIRST FETCH FIRST ROW ONLY FOR SHARE OF a NOWAIT FOR UPDATE OF b

-- next script
INSERT INTO t (a[1], b.c) VALUES (DEFAULT, 1) ON CONFLICT ON CONSTRAINT c DO NOTHING;
MERGE INTO ONLY t USING (VALUES (1)) v(a) ON true WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED THEN INSERT OVERRIDING USER VALUE VALUES (1) RETURNING merge_action(),
  t.*;
UPDATE ONLY t AS x SET a[1:2] = '{}' RETURNING WITH (OLD AS o) o.a;
TRUNCATE ONLY a, b * RESTART IDENTITY CASCADE;
COPY t FROM PROGRAM 'a' WITH (FORMAT csv) WHERE a > 1;
COPY (DELETE FROM t RETURNING *) TO STDOUT;

-- next script
CREATE TABLE g (a int) WITH (appendonly=true) DISTRIBUTED BY (a);
CREATE TABLE h AS SELECT 1 a DISTRIBUTED RANDOMLY;
CREATE TABLE i AS SELECT a FROM t DISTRIBUTED BY (a);
CREATE TABLE j AS SELECT a FROM t WITH DATA;
;
-- next script
SELECT @ a, @extschema@.f(a) FROM @extschema@.t WHERE box @ shell;
DO $$ DECLARE v int; BEGIN v := f(1) LIMIT 1; EXECUTE 'select 1' LIMIT 1 INTO v; END $$;
