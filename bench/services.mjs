// Times what a service adds to a sandbox, against a bare `pg_ctl start`. Then looks for what a run leaves behind.
// Usage, on Linux: npm run build && node bench/services.mjs [ROUNDS]
import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { findRemains } from "../test/support/killed-run.mjs";
import { writeFiles } from "../test/support/repository.mjs";
import { git } from "./measure.mjs";
import { loadProduct } from "./product.mjs";

const rounds = Number(process.argv[2] ?? 15);
const isRoot = process.getuid() === 0;
const folder = mkdtempSync("/tmp/taskverify-bench-");
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
process.env.XDG_CACHE_HOME = join(folder, "cache");
const product = loadProduct(folder, ["sandbox", "git", "domain/services"]);

const project = join(folder, "project");
writeFiles(project, { "schema.sql": "SELECT 1;\n" });
for (const command of ["init -b main", "add .", "commit -m Base"]) git(project, command);
const repository = await product.openRepository(project);
const work = await product.captureWork(repository, await product.detectBase(repository, {}), {});

const [postgres] = product.SERVICE_KINDS;
const { prefix } = await product.findService(postgres, project);
chmodSync(folder, 0o777);
const asUser = { cwd: folder, stdio: "ignore", ...(isRoot && { uid: 65534, gid: 65534 }) };
const bare = (program, ...args) => execFileSync(join(prefix, "bin", program), ["-D", "data", ...args], asUser);
bare("initdb", "--no-sync");

async function time(action) {
  const started = performance.now();
  await action();
  return performance.now() - started;
}

async function startBare() {
  const ms = await time(() => bare("pg_ctl", "start", "-l", "log", "-o", `-c listen_addresses= -k ${folder}`));
  bare("pg_ctl", "stop");
  return ms;
}

/** Opens a sandbox, runs one command and closes it, so copying the data and removing it count too. */
function useSandbox(services) {
  return time(async () => {
    const { signal } = new AbortController();
    const options = { work, isolation: "bubblewrap", sideEffects: "workspace", generated: [], services, signal };
    const sandbox = await product.openSandbox(options);
    const command = services.map((name) => product.SERVICE_KINDS.find((kind) => kind.name === name).port);
    const request = { command: command.length > 0 ? `: < /dev/tcp/127.0.0.1/${command}` : ":", timeoutMs: 10_000 };
    const { exitCode, output } = await sandbox.run({ ...request, on: "branch" });
    await sandbox.close();
    if (exitCode !== 0) throw new Error(output);
  });
}

console.log(`${cpus().length} cores, load ${loadavg()[0].toFixed(1)}, Node ${process.version}, ${prefix}`);
const names = product.SERVICE_KINDS.map(({ name }) => name);
await useSandbox([]);
const first = {};
for (const name of names) first[name] = await useSandbox([name]);
const results = [];
while (results.length < rounds) {
  const result = { bare: await startBare(), none: await useSandbox([]) };
  for (const name of names) result[name] = (await useSandbox([name])) - result.none;
  results.push(result);
}
const median = (name) => Math.round(results.map((result) => result[name]).sort((a, b) => a - b)[rounds >> 1]);
console.log(`Medians of ${rounds}: pg_ctl start ${median("bare")} ms, a sandbox with no service ${median("none")} ms`);
console.table(
  names.map((name) => ({
    service: name,
    "adds, ms": median(name),
    "at first": Math.round(first[name] - median("none")),
  })),
);
const ratio = median("postgres") / median("bare");
console.log(`PostgreSQL adds ${ratio.toFixed(2)} of a bare start. The target is at most 2.`);

const remains = [];
for (const asNobody of isRoot ? [false, true] : [false]) {
  for (const flags of [[], ["--no-sandbox"]]) {
    for (const signal of [undefined, "SIGINT", "SIGKILL"]) {
      const { servers, ...left } = await findRemains({ signal, flags, asNobody });
      const user = isRoot && !asNobody ? "root" : "ordinary";
      remains.push({ user, flags: `${flags}`, end: signal ?? "by itself", servers, left: Object.values(left).flat() });
    }
  }
}
console.table(remains);
process.exitCode = ratio <= 2 && remains.every(({ servers, left }) => servers === 1 && left.length === 0) ? 0 : 1;
