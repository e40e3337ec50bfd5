import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { benchFor, needsBubblewrap } from "../sandbox/support.mjs";
import { findRemains } from "../support/killed-run.mjs";
import { createRepository } from "../support/repository.mjs";
import { needsServices } from "./support.mjs";

const SERVICES = ["postgres", "mysql", "redis"];
const MYSQL =
  'mysql --no-defaults -h $MYSQL_HOST -P $MYSQL_PORT -u $MYSQL_USER -p"$MYSQL_PASSWORD" $MYSQL_DATABASE 2>/dev/null -Ne';
const CLIENTS = [
  { write: 'psql "$DATABASE_URL" -qc "CREATE TABLE t AS SELECT 7"', read: 'psql -Atc "SELECT * FROM t"' },
  { write: `${MYSQL} "CREATE TABLE t AS SELECT 7"`, read: `${MYSQL} "SELECT * FROM t"` },
  { write: "redis-cli -u $REDIS_URL set t 7", read: "redis-cli -u $REDIS_URL get t | grep 7" },
];
const project = createRepository({ a: "1" }, { a: "2" });

test.for(["bubblewrap", "sandbox-runtime", "none"])(
  "the servers are empty for each run and each side (%s)",
  async (isolation, context) => {
    if (isolation !== "none") needsBubblewrap(context);
    await needsServices(context, ...SERVICES);
    const bench = await benchFor(project, { isolation, services: SERVICES });
    expect(bench.missingServices).toEqual([]);
    for (const { write, read } of CLIENTS) {
      expect((await bench.sh(read)).exitCode).toBe(1);
      expect(await bench.sh(write)).toMatchObject({ exitCode: 0, changedData: true, besideServer: false });
      expect((await bench.sh(read)).output).toBe("7\n");
      expect((await bench.sh(read, { on: "base" })).exitCode).toBe(1);
      expect((await bench.sh(write, { on: "base" })).exitCode).toBe(0);
    }
    // Where the machine's own servers have the usual ports, ours have others.
    const { output } = await bench.sh("echo $PGPORT $MYSQL_PORT $REDIS_PORT");
    expect(output.match(/\b(5432|3306|6379)\b/g) ?? []).toHaveLength(isolation === "bubblewrap" ? 3 : 0);

    const data = (await bench.sh('psql -Atc "SHOW data_directory"')).output.trim();
    expect(existsSync(data)).toBe(isolation !== "bubblewrap");
    await bench.close();
    expect(existsSync(data)).toBe(false);
  },
);

test("what a setup command with the network stored is there once the network is gone", async (context) => {
  needsBubblewrap(context);
  await needsServices(context, ...SERVICES);
  const command = [...CLIENTS.map(({ write }) => write), "test $PGPORT != 5432"].join(" && ");
  const exits = [];
  const bench = await benchFor(project, {
    services: SERVICES,
    setup: { command, network: true, timeoutMs: 60_000 },
    onSetup: (_, { exitCode }) => exits.push(exitCode),
  });
  expect(exits).toEqual([0]);
  expect((await bench.sh(CLIENTS.map(({ read }) => read).join(";"))).output).toBe("7\n7\n7\n");
  expect((await bench.sh("ls -A /tmp")).output).not.toContain("handed-over");

  const { lackedService } = await bench.sh("redis-cli shutdown; while redis-cli ping; do :; done; sleep 0.5; false");
  expect(lackedService.message).toContain("The service redis ended during the run");
});

test("the project's variables reach commands, and not what starts the sandbox", async (context) => {
  needsBubblewrap(context);
  const bench = await benchFor(project, { env: { NODE_OPTIONS: "--no-such-flag", A: "1 2" } });
  expect((await bench.sh("echo $A $NODE_OPTIONS")).output).toBe("1 2 --no-such-flag\n");
});

const users = process.getuid?.() === 0 ? [false, true] : [false];
test.for(users.flatMap((asNobody) => [[], ["--no-sandbox"]].map((flags) => ({ asNobody, flags }))))(
  "a killed run leaves no process and no data (%j)",
  async (options, context) => {
    needsBubblewrap(context);
    await needsServices(context, "postgres");
    const remains = await findRemains({ ...options, signal: "SIGKILL" });
    expect(remains).toEqual({ servers: 1, processes: [], data: [], memory: [] });
  },
);
