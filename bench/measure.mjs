// What the speed benchmarks share. They need Linux and Python 3, which reports a child's peak memory.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

export const CLI = [process.execPath, fileURLToPath(new URL("../dist/cli.js", import.meta.url))];

// The peak is that of the largest process, not the sum. Output goes through a file, since Backlog.md can exit before
// a pipe has drained.
const MEASURE = `
import resource, subprocess, sys, tempfile, time
output = tempfile.TemporaryFile()
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=output).returncode
seconds = time.perf_counter() - start
output.seek(0)
sys.stdout.buffer.write(output.read())
use = resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, use.ru_utime + use.ru_stime, use.ru_maxrss / 1024, file=sys.stderr)
sys.exit(status)`;

/** Runs a command with a clean environment, and rejects unless it succeeds. */
export async function measure(command, cwd, home, variables = {}) {
  const env = { PATH: process.env.PATH, HOME: home, ...variables };
  const options = { cwd, env, extendEnv: false, maxBuffer: 2 ** 30 };
  const { stdout, stderr } = await execa("python3", ["-c", MEASURE, ...command], options);
  const [seconds, cpu, megabytes] = stderr.split("\n").at(-1).split(" ").map(Number);
  return { output: stdout, seconds, cpu, megabytes };
}

/** Calls `run` with an empty folder for each size on the command line, or else for each of `sizes`. */
export async function forEachSize(sizes, run) {
  console.log(`${cpus().length} cores, load ${loadavg()[0].toFixed(1)}, Node ${process.version}`);
  for (const size of process.argv.length > 2 ? process.argv.slice(2).map(Number) : sizes) {
    const folder = mkdtempSync(join(tmpdir(), "taskverify-bench-"));
    try {
      await run(folder, size);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}

/** Prints the medians of `round`, which measures each contender once. The first is the yardstick. */
export async function compare(title, rounds, round) {
  const results = [];
  while (results.length < rounds) results.push(await round());
  const names = Object.keys(results[0]);
  const median = (name, figure) => results.map((result) => result[name][figure]).sort((a, b) => a - b)[rounds >> 1];
  console.log(`\n${title}, median of ${rounds}`);
  console.table(
    names.map((name) => ({
      run: name,
      seconds: Number(median(name, "seconds").toFixed(2)),
      ratio: Number((median(name, "seconds") / median(names[0], "seconds")).toFixed(2)),
      "CPU seconds": Number(median(name, "cpu").toFixed(2)),
      "peak MB": Math.round(median(name, "megabytes")),
    })),
  );
}

export function git(cwd, command) {
  const settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"];
  execFileSync("git", [...settings, ...command.split(" ")], { cwd, stdio: "ignore" });
}
