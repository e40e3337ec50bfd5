// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configs and env files name variables so.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createSample } from "../../scripts/sample.mjs";
import { SERVICE_KINDS } from "../../src/domain/services";
import { writeScript } from "../../src/reports/probe-script";
import { needsBubblewrap } from "../sandbox/support.mjs";
import { cli } from "../support/cli.mjs";
import { pass, run, submit } from "../support/model.mjs";
import { createRepository, temporaryFolder } from "../support/repository.mjs";
import { nativeTask, verifyWith } from "../support/verify.mjs";
import { needsServices } from "./support.mjs";

const CONFIG = ".taskverify/config.json";
const shop = (config, task, base, work) =>
  createRepository({ [CONFIG]: JSON.stringify(config), "tasks/T-1.md": nativeTask(task), ...base }, work);
const checked = (...checks) => ({ acceptance: checks.map((check, index) => ({ text: `Holds ${index}`, check })) });
const psql = (sql) => `psql -v ON_ERROR_STOP=1 -Atc "${sql}"`;
const MIGRATE = "psql -v ON_ERROR_STOP=1 -qf schema.sql";
const SCHEMAS = [{ "schema.sql": "CREATE TABLE a (id int);" }, { "schema.sql": "CREATE TABLE a (id int, b int);" }];

async function needsPostgres(context) {
  needsBubblewrap(context);
  await needsServices(context, "postgres");
}

test("the example passes red-green, and its old test runs on both sides", async (context) => {
  await needsPostgres(context);
  const root = createSample(temporaryFolder(), "guestbook");
  const packages = JSON.parse(
    execFileSync("npm", ["query", "#pg, #pg *", "--no-update-notifier"], { encoding: "utf8" }),
  );
  for (const { location } of packages) cpSync(location, join(root, location), { recursive: true });
  const report = (await cli(root, ["verify", "--verifier", "none", "--json"])).json();
  expect(report.outcome).toBe("PASS");
  expect(report.criteria.map(({ strength }) => strength).slice(0, 2)).toEqual(["red-green", "red-green"]);
  expect(report.checks.find(({ id }) => id === "regressions").summary).toContain("1 on the base, 1 now");
});

test("the base gets what earlier commands stored, so it is not red for want of that", async (context) => {
  await needsPostgres(context);
  const task = { ...checked(psql("SELECT id FROM a"), psql("SELECT b FROM a")), verification_commands: [MIGRATE] };
  const { verdicts } = await verifyWith(shop({ services: ["postgres"] }, task, ...SCHEMAS));
  expect(verdicts.slice(0, 2)).toEqual(["unverifiable", "pass"]);
});

test("a base whose setup could not migrate is not red for want of that", async (context) => {
  await needsPostgres(context);
  const config = { services: ["postgres"], setup: "sh migrate.sh" };
  const repository = shop(config, checked(psql("SELECT id FROM a")), SCHEMAS[0], { "migrate.sh": MIGRATE });
  expect((await verifyWith(repository)).verdicts[0]).toBe("unverifiable");
});

test("the verifier is told of the service, and its probe is red-green and stored with its data", async (context) => {
  await needsPostgres(context);
  const repository = shop({ services: ["postgres"], env: { KEY: "hidden" } }, { acceptance: ["Has b"] }, ...SCHEMAS);
  const probe = `cat > $SCRATCH/p.sql <<'END'\nCREATE TABLE c AS SELECT b FROM a;\nEND\npsql -v ON_ERROR_STOP=1 -f $SCRATCH/p.sql`;
  const { report, requests } = await verifyWith(repository, [
    [run(MIGRATE), run(probe)],
    [submit([pass(1, { commands: ["#2"] }), pass(2, { files: ["schema.sql:1"] })])],
  ]);
  expect(JSON.stringify(requests[0])).toMatch(/PostgreSQL is running.*DATABASE_URL.*KEY/);
  expect(report.criteria[0]).toMatchObject({ verdict: "pass", strength: "red-green" });
  const stored = report.ledger[report.criteria[0].evidence.commands[0].step].probe;
  expect(stored.steps).toEqual([{ command: MIGRATE }]);
  // In a person's shell it would write to their own database.
  expect(spawnSync("bash", ["-c", writeScript(stored)], { encoding: "utf8", env: { PATH: "/bin" } })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("writes to a database"),
  });
  const { code, stdout } = await cli(repository.root, ["keep", "T-1"]);
  expect({ code, stdout }).toMatchObject({ code: 0, stdout: expect.stringContaining(".taskverify/proof/") });
});

test("a service that is not installed is named with its fix, and no model is asked", async () => {
  const redis = SERVICE_KINDS.find(({ name }) => name === "redis");
  const { servers } = redis;
  redis.servers = ["no-such-server"];
  onTestFinished(() => void Object.assign(redis, { servers }));
  const repository = shop({ services: ["redis"] }, checked("false"), {}, { a: "" });
  const { report, requests, verdicts } = await verifyWith(repository, [[]]);
  expect([report.outcome, requests, verdicts[0]]).toEqual(["NEEDS_HUMAN", [], "unverifiable"]);
  expect(report.criteria[0].note).toMatch(/Redis is not installed; run ".* install .*redis/);
});

test("old tests that the branch makes need a server go to a person", async (context) => {
  needsBubblewrap(context);
  const base = { "package.json": '{"scripts":{"test":"node app.js"}}', "app.js": "" };
  const work = { "app.js": 'require("net").connect(6379, "127.0.0.1");' };
  const { report } = await verifyWith(shop({}, checked("test -s app.js"), base, work));
  expect(report.outcome).toBe("NEEDS_HUMAN");
  expect(report.criteria[1].note).toContain('add "redis" to "services"');
});

test("a service of the user's own serves both sides, and one that the branch breaks is the work's fault", async () => {
  const server = (answer) => ({
    "api.js": `require("http").createServer((_, r) => r.end("${answer}")).listen(process.env.SERVICE_PORT, "127.0.0.1");`,
  });
  const services = [{ name: "api", start: "node api.js", ready: "http://127.0.0.1:$SERVICE_PORT/" }];
  const config = { services, env: { API: "http://127.0.0.1:${SERVICE_API_PORT}/" } };
  const check = `node -e "fetch(process.env.API).then((r) => r.text()).then((t) => process.exit(t === 'new' ? 0 : 1))"`;
  const repository = shop(config, checked(check), server("old"), server("new"));
  expect((await verifyWith(repository, undefined, { noSandbox: true })).report.outcome).toBe("PASS");

  repository.commit({ "api.js": "this is no program" });
  const { report } = await verifyWith(repository);
  expect(report.outcome).toBe("NEEDS_WORK");
  expect(report.criteria[0].evidence.commands[0].output).toMatch(/api did not start.*SyntaxError.*starts on the base/);
});

test("with no sandbox, neither an env file nor a service's check leads to a server of the user's", async () => {
  let connections = 0;
  const theirs = createServer((socket) => socket.end(`${++connections}`));
  await once(theirs.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => theirs.close());
  const base = { ".env.example": `DATABASE_URL=postgres://localhost:${theirs.address().port}/shop` };
  const check = `node -e "const u = new URL(process.env.DATABASE_URL); require('net').connect(u.port, u.hostname).end()"`;
  const { report } = await verifyWith(shop({}, checked(check), base, { a: "" }), undefined, { noSandbox: true });
  expect([connections, report.criteria[0].verdict]).toEqual([0, "unverifiable"]);
  expect(report.criteria[0].note).toContain("It needs the server of DATABASE_URL");

  const services = [{ name: "mail", start: "sleep 60", ready: "true" }];
  const taken = await verifyWith(shop({ services }, checked("false"), {}, { a: "" }), undefined, { noSandbox: true });
  expect(taken.report.criteria[0].note).toContain("another server has its port");
});

test("a branch cannot give its own judge a variable", async () => {
  const work = { ".env.test": "STRICT=no\nSKIP=1", [CONFIG]: '{"env": {"STRICT": "no"}}' };
  const repository = shop({}, checked('echo "$STRICT,$SKIP"; test $STRICT = no'), { ".env.test": "STRICT=yes" }, work);
  const { report } = await verifyWith(repository);
  expect(report.criteria[0]).toMatchObject({ verdict: "fail", evidence: { commands: [{ output: "yes,\n" }] } });
  expect(report.notices.join()).toContain("The branch sets STRICT, SKIP in .env.test");
});
