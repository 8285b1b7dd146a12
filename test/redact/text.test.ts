import { expect, test } from "vitest";
import { redactName } from "../../src/redact/names.js";
import { isSecretKey, redactText } from "../../src/redact/text.js";

test.each([
  ["postgres://etl:pw@db:5432/shop", "postgres://etl:***@db:5432/shop"],
  ["postgres://etl:p@ss/w0rd@db/shop", "postgres://etl:***@db/shop"],
  ["postgres://etl:123/abc@db/shop", "postgres://etl:***@db/shop"],
  ["s3a://id:a/b+c@bucket/key", "s3a://id:***@bucket/key"],
  ["redis://:pw@cache", "redis://:***@cache"],
  ["cloning https://t0ken@git.example.com/r.git failed", "cloning https://***@git.example.com/r.git failed"],
  ["jdbc:oracle:thin:scott/tiger@//db:1521/x", "jdbc:oracle:thin:scott/***@//db:1521/x"],
  ["etl:pw@tcp(db:3306)/shop", "etl:***@tcp(db:3306)/shop"],
  ["jdbc:mysql://db/shop?user=a&password=p;w&ssl=true", "jdbc:mysql://db/shop?user=a&password=***&ssl=true"],
  ["Server=db;Password=two words;Database=x", "Server=db;Password=***;Database=x"],
  ["Driver={x};PWD={a;b}}c};UID=sa", "Driver={x};PWD={***};UID=sa"],
  ["host=db password='a b' dbname=shop", "host=db password='***' dbname=shop"],
  ["host=db password=a,b dbname=shop", "host=db password=*** dbname=shop"],
  ["aws_access_key_id=A;aws_secret_access_key=B/c", "aws_access_key_id=***;aws_secret_access_key=***"],
  ['{"user": "a", "apiKey": "b"}', '{"user": "a", "apiKey": "***"}'],
  ['"{\\"password\\": \\"b\\"}"', '"{\\"password\\": \\"***\\"}"'],
  ["connect(user='a', password='b')", "connect(user='a', password='***')"],
  ["os.environ['DB_PASSWORD'] = 'b'", "os.environ['DB_PASSWORD'] = '***'"],
  ["PGPASSWORD=pw psql -h db", "PGPASSWORD=*** psql -h db"],
  ["load --api-key abc --table t", "load --api-key *** --table t"],
  ["mysql -u root -ppw shop", "mysql -u root -p*** shop"],
  ["curl -s -u etl:pw https://x", "curl -s -u etl:*** https://x"],
  ["Authorization: Token abc def\nHost: x", "Authorization: ***\nHost: x"],
  ["sent Bearer abc123def456", "sent Bearer ***"],
  [`found ghp_${"a".repeat(36)} here`, "found *** here"],
  ["https://hooks.slack.com/services/T0/B0/xyz", "https://hooks.slack.com/services/***"],
  ["https://shop.azurewebsites.net/load?code=abc123", "https://shop.azurewebsites.net/load?code=***"],
  ["https://example.com/oauth/done?state=1&code=4/0ab", "https://example.com/oauth/done?state=1&code=***"],
  ["-----BEGIN PRIVATE KEY-----\nabc\n-----END", "-----BEGIN PRIVATE KEY-----***-----END"],
])("the secret goes from %s", (text, expected) => {
  expect(redactText(text)).toBe(expected);
  expect(redactText(expected)).toBe(expected);
});

test.each([
  "abfss://raw@shop.dfs.core.windows.net/orders",
  "https://example.com:8443/users/@ann",
  "kafka://a:9092,b:9092/orders@v2",
  "jdbc:sqlserver://db:1433;user=ann@shop",
  "jdbc:oracle:thin:@db:1521:shop",
  "git@github.com:shop/etl.git",
  "user:ann@example.com",
  "s3://lake/transfers/token=eth/day=1",
  "arn:aws:secretsmanager:eu-west-1:1:secret:shop",
  "https://example.com/report?key=orders&token_count=3",
  "https://example.com/api/rates?code=EUR",
  'password authentication failed for user "etl"',
  "Basic information about orders",
])("%s holds no secret", (text) => {
  expect(redactText(text)).toBe(text);
  expect(redactName(text)).toBe(text);
});

test.each([
  ["postgres://etl:pw@db:5432", "postgres://db:5432"],
  ["postgres://etl@db:5432", "postgres://db:5432"],
  ["mssql://etl@shop:p@ss@db", "mssql://db"],
  ["https://t0ken@example.com/a.csv", "https://example.com/a.csv"],
  ["jdbc:oracle:thin:scott/tiger@db:1521:shop", "jdbc:oracle:thin:db:1521:shop"],
  ["jdbc:sqlserver://db:1433;user=sa;password=pw", "jdbc:sqlserver://db:1433"],
  ["jdbc:sqlserver://db;password={a;b};databaseName=shop;", "jdbc:sqlserver://db;databaseName=shop"],
  ["jdbc:postgresql://db/shop?password=pw&currentSchema=s", "jdbc:postgresql://db/shop?currentSchema=s"],
  ["jdbc:db2://db:50000/shop:user=a;password=pw;", "jdbc:db2://db:50000/shop"],
  ["jdbc:teradata://db/USER=a,PASSWORD=pw", "jdbc:teradata://db"],
  ["host=db user=etl password=pw dbname=shop", "host=db dbname=shop"],
  ["Server=db;User ID=sa;Password=pw;Database=shop", "Server=db;Database=shop"],
  ["raw/a.csv?sv=2024-01-01&se=2027-01-01T00:00:00Z&sp=r&sig=a%2Fb", "raw/a.csv"],
  ["a.csv?versionId=3&X-Amz-Credential=a&X-Amz-Date=1&X-Amz-Signature=b", "a.csv?versionId=3"],
  ["password=pw", "password=***"],
])("the name %s is %s", (name, expected) => {
  expect(redactName(name)).toBe(expected);
  expect(redactName(expected)).toBe(expected);
});

test("a key is a secret's by how it ends", () => {
  const secret =
    "PGPASSWORD MYSQL_PWD AWS_SECRET_ACCESS_KEY aws_access_key_id fs.s3a.secret.key sasToken x-api-key AccountKey " +
    "fs.azure.account.key.shop.dfs.core.windows.net sasl.jaas.config private_key_passphrase MASTER_SYMMETRIC_KEY";
  const plain =
    "key partition_key primaryKey token_count prompt_tokens password_file bypass author secret_name";
  expect(secret.split(" ").filter((key) => !isSecretKey(key))).toEqual([]);
  expect(plain.split(" ").filter(isSecretKey)).toEqual([]);
});

test.each([
  "a",
  "a:",
  "://a:",
  "password=",
  "password='",
  ";pwd=a ",
  "a=",
  "a ",
  "curl ",
  "eyJ-",
  "/login?&code",
  "@",
  ",",
  "pwd=,",
])("a long run of %j takes linear time", (piece) => {
  const started = performance.now();
  redactName(`pwd=a @${piece.repeat(50_000 / piece.length)}x`);
  redactName(`@ pwd=${piece.repeat(50_000 / piece.length)}x`);
  expect(performance.now() - started).toBeLessThan(3000);
});
