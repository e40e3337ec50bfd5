import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { writeFiles } from "./repository.mjs";

const NOBODY = 65534;

/**
 * Starts `taskverify verify` with PostgreSQL, lets a check store a row, and then lets the run end or sends it `signal`.
 * Resolves to how many servers it saw, and to what is left of the run's processes, data and shared memory. Linux only.
 * With `asNobody`, root runs it as that user.
 */
export async function findRemains({ signal, flags = [], asNobody }) {
  // An ordinary user cannot enter root's own temporary folders.
  const folder = mkdtempSync("/tmp/taskverify-remains-");
  const [root, home, dist] = ["project", "home", "dist"].map((name) => join(folder, name));
  const row = randomUUID();
  const check = `psql -c "CREATE TABLE t AS SELECT reverse('${[...row].reverse().join("")}')" -c CHECKPOINT && psql -c "SELECT pg_sleep(${signal ? 100 : 2})"`;
  chmodSync(folder, 0o711);
  mkdirSync(home);
  cpSync(fileURLToPath(new URL("../../dist", import.meta.url)), dist, { recursive: true });
  writeFiles(root, {
    ".taskverify/config.json": '{"services": ["postgres"]}',
    "tasks/T-1.md": `---\nid: T-1\ntitle: Store\nacceptance: [Stores]\nverification_commands: [${JSON.stringify(check)}]\n---\n`,
  });
  const git = "git -c user.name=Test -c user.email=test@example.com";
  execFileSync("sh", ["-c", `git init -qb main; git add .; ${git} commit -qm Base; git checkout -qb work; touch new`], {
    cwd: root,
  });
  if (asNobody) execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, folder]);
  const cli = spawn(process.execPath, [join(dist, "cli.js"), "verify", "T-1", "--verifier", "none", ...flags], {
    cwd: root,
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: folder },
    stdio: "ignore",
    ...(asNobody && { uid: NOBODY, gid: NOBODY }),
  });
  const ended = once(cli, "exit");
  try {
    let seen = [];
    while (cli.exitCode === null && !seen.some(({ title }) => /^postgres: .* SELECT/.test(title) && isAsleep(seen))) {
      await sleep(50);
      seen = listDescendants(cli.pid);
    }
    const data = seen.flatMap(({ title }) => /\S*taskverify-data-\w+/.exec(title) ?? []);
    if (signal) cli.kill(signal);
    await ended;
    const listAlive = () => seen.filter(({ pid }) => readProcess(pid)).map(({ title }) => title);
    for (let tries = 0; tries < 200 && listAlive().length > 0; tries++) await sleep(50);
    const holders = spawnSync("grep", ["-rlF", row, folder], { encoding: "utf8" }).stdout.split("\n").filter(Boolean);
    const segments = readFileSync("/proc/sysvipc/shm", "utf8").split("\n");
    return {
      servers: data.length,
      processes: listAlive(),
      data: [...data.filter((path) => existsSync(path)), ...holders],
      memory: segments.filter((line) => seen.some(({ pid }) => `${pid}` === line.trim().split(/\s+/)[4])),
    };
  } finally {
    cli.kill();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

function isAsleep(processes) {
  return processes.some(({ title }) => /psql -c SELECT pg_sleep/.test(title));
}

function listDescendants(ancestor) {
  const all = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && readProcess(Number(name))) || []);
  const below = (pid) => all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(ancestor);
}

function readProcess(pid) {
  try {
    const [state, parent] = readFileSync(`/proc/${pid}/stat`, "latin1").split(") ").at(-1).split(" ");
    const title = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
    return state === "Z" ? undefined : { pid, parent: Number(parent), title };
  } catch {
    return undefined;
  }
}
