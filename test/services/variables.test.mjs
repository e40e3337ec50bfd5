// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configs and env files name variables so.
import { expect, test } from "vitest";
import { parseConfig } from "../../src/contract/steering";
import { SERVICE_KINDS } from "../../src/domain/services";
import { withLack } from "../../src/sandbox/services/lack";
import { combineVariables, readEnvFiles, readEnvWithBlanks } from "../../src/sandbox/services/variables";

const at = (ports) =>
  Object.entries(ports).map(([name, port]) => ({ kind: SERVICE_KINDS.find((kind) => kind.name === name), port }));
const combine = (files, config, ports, shared = true) =>
  combineVariables({ files, config, own: {} }, at(ports), shared);
const read = (files, reader = readEnvFiles) =>
  reader({
    read: async (paths) => new Map(paths.flatMap((path) => (files[path] ? [[path, Buffer.from(files[path])]] : []))),
  });
const OURS = "postgres:postgres@127.0.0.1:4000/taskverify_test";

test(".env.test is laid over .env.example, however they were saved, and .env is not read", async () => {
  const files = {
    ".env": "SECRET=1",
    ".env.example": '\ufeffA=example\r\n# Note\r\nexport B = "two words" # why\r\nPATH=/nowhere\r\nnonsense\r\nC=\r\n',
    ".env.test": "A='test'",
  };
  expect(await read(files)).toEqual({ A: "test", B: "two words", C: "" });
});

test("a blank in the example is left unset, unless a service, .env.test or the config gives it a value", async () => {
  const written = { ".env.example": "API_KEY=\nDB_HOST=\nOFF=on\nMINE=\nURL=/${API_KEY}", ".env.test": "OFF=" };
  const { variables: files, placeholders } = await read(written, readEnvWithBlanks);
  const variables = combineVariables(
    { files, placeholders, config: { MINE: "" }, own: {} },
    at({ postgres: 4000 }),
    true,
  );
  expect(variables).toMatchObject({ DB_HOST: "127.0.0.1", OFF: "", MINE: "", URL: "/" });
  expect(variables).not.toHaveProperty("API_KEY");
});

test("an example's mode is not given to the tests", async () => {
  const files = { ".env.example": "NODE_ENV=development\nRAILS_ENV=production\nA=1", ".env.test": "APP_ENV=testing" };
  expect(await read(files)).toEqual({ A: "1", APP_ENV: "testing" });
});

test("the config wins over the services, and they over the files", () => {
  const files = { DATABASE_URL: "postgres://localhost/shop", REDIS_URL: "redis://localhost", A: "file", B: "${A}-b" };
  const config = { REDIS_URL: "mine", A: "config", SHADOW: "${DATABASE_URL}_shadow", KEPT: "pa$$ ${UNKNOWN}" };
  expect(combine(files, config, { postgres: 4000, redis: 4001 })).toMatchObject({
    DATABASE_URL: `postgres://${OURS}`,
    REDIS_URL: "mine",
    A: "config",
    B: "file-b",
    SHADOW: `postgres://${OURS}_shadow`,
    KEPT: "pa$$ ${UNKNOWN}",
  });
});

test("every address that the files give of a service leads to ours", () => {
  const files = {
    TEST_DATABASE_URL: "postgresql+psycopg://shop:p@ss@db.example.com:5433/shop_test?sslmode=require",
    SPRING_DATASOURCE_URL: "jdbc:postgresql://localhost/shop",
    BROKER: "rediss://:secret@localhost:6379/2",
    DSN: "host=localhost port=5432",
    OTHER: "root@tcp(localhost:3306)/shop",
    DB_HOST: "db",
    DB_USERNAME: "shop",
    DB_NAME: "shop",
    REDIS_DB: "3",
    CACHE_REDIS_PORT: "6380",
    APP_URL: "http://localhost:3000",
    PORT: "3000",
  };
  expect(combine(files, {}, { postgres: 4000, redis: 4001 })).toMatchObject({
    TEST_DATABASE_URL: `postgresql+psycopg://${OURS}`,
    SPRING_DATASOURCE_URL: "jdbc:postgresql://127.0.0.1:4000/taskverify_test?user=postgres&password=postgres",
    BROKER: "redis://127.0.0.1:4001/2",
    DSN: "host=localhost port=4000",
    OTHER: "root@tcp(localhost:1)/shop",
    DB_HOST: "127.0.0.1",
    DB_PORT: "4000",
    DB_USERNAME: "postgres",
    DB_NAME: "taskverify_test",
    REDIS_DB: "3",
    CACHE_REDIS_PORT: "4001",
    APP_URL: "http://localhost:3000",
    PORT: "3000",
  });
});

test("where ports are shared, an address of a server that we do not run leads nowhere", () => {
  const files = {
    DATABASE_URL: "postgres:///shop",
    MONGO: "mongodb://localhost/shop",
    DB_PORT: "5432",
    F: "sqlite:///a",
  };
  expect(combine(files, {}, {})).toEqual({
    DATABASE_URL: "postgres://127.0.0.1:1/shop",
    MONGO: "mongodb://127.0.0.1:1/shop",
    DB_PORT: "1",
    F: "sqlite:///a",
  });
  expect(combine(files, {}, {}, false)).toEqual(files);
});

test("by a service's usual port, the config means that service", () => {
  const config = { DATABASE_URL: "postgres://postgres@localhost:5432/other?x=1", DB_PORT: "5432", N: "5432" };
  expect(combine({}, config, { postgres: 4000 })).toMatchObject({
    DATABASE_URL: "postgres://postgres@127.0.0.1:4000/other?x=1",
    DB_PORT: "4000",
    N: "5432",
  });
  const others = { A: "localhost:6379", B: "host=127.0.0.1 port=5432", C: "host=far port=5432", D: "localhost:3306" };
  expect(combine({}, others, { postgres: 4000, redis: 4001 })).toMatchObject({
    ...others,
    A: "localhost:4001",
    B: "host=127.0.0.1 port=4000",
  });
});

test.each([
  ["Error: connect ECONNREFUSED 127.0.0.1:5432", {}, "PostgreSQL"],
  ['connection to server at "localhost" (::1), port 5432 failed: Connection refused', {}, "PostgreSQL"],
  ["Error: P1001: Can't reach database server at `localhost:5432`", {}, "PostgreSQL"],
  ["dial tcp [::1]:3306: connect: connection refused", {}, "MySQL"],
  ["Error 111 connecting to localhost:6379. Connection refused.", { postgres: 5432 }, "Redis"],
  ["connect ECONNREFUSED 127.0.0.1:27017", {}, "MONGO_URL"],
  ["getaddrinfo EAI_AGAIN queue", {}, "QUEUE_URL"],
  ["connect ECONNREFUSED 127.0.0.1:5432", { postgres: 4000 }, "PostgreSQL"],
  // As macOS refuses a closed port.
  ["Error: connect EPERM 127.0.0.1:5432 - Local (0.0.0.0:0)", {}, "PostgreSQL"],
  ['connection to server at "localhost" (::1), port 5432 failed: Operation not permitted', {}, "PostgreSQL"],
  ["Error 1 connecting to localhost:6379. Operation not permitted.", {}, "Redis"],
  // The app's own server, a wrong port, and a failure that only mentions one.
  ["connect ECONNREFUSED 127.0.0.1:3000", {}, undefined],
  ["connect ECONNREFUSED 127.0.0.1:54321", { postgres: 5432 }, undefined],
  ["expected localhost:5432 to equal localhost:5433", {}, undefined],
])("%s, with %j, lacks %s", (output, ports, name) => {
  const variables = {
    MONGO_URL: "mongodb://localhost:27017/a",
    QUEUE_URL: "amqp://queue",
    APP: "http://localhost:3000",
  };
  const services = { addresses: at(ports), variables, failures: [] };
  const lackOn = (exitCode) => withLack({ exitCode, output }, services, { brokenByWork: [] }).lackedService?.name;
  expect([lackOn(1), lackOn(0)]).toEqual([name, undefined]);
});

test.each([
  [{ services: ["postgresql"] }, "Give one of postgres, mysql, redis"],
  [{ services: [{ name: "mail", start: "mailpit" }] }, "ready"],
  [{ env: { PATH: "." } }, "The sandbox sets this variable itself"],
  [{ env: { "A=B": "" } }, "No program can be given this variable"],
  [{ env: { A: null } }, "Give a string"],
])("%j is refused", (config, words) => {
  expect(() => parseConfig({ ".taskverify/config.json": JSON.stringify(config) })).toThrow(words);
});
