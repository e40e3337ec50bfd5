// What recording reach costs a command: the CPU time of its processes in the real sandbox, with and without recorders.
// Usage: npm run build && node bench/reach.mjs [ROUNDS] [PATTERN]. The Node that is measured is the one on PATH.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { git } from "./measure.mjs";
import { loadProduct } from "./product.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const rounds = Number(process.argv[2] ?? 7);
const tools = join(root, "node_modules");

// Every line of these is changed code, and so is recorded.
const primes = (named) => `function isPrime(n) {
  for (let divisor = 2; divisor * divisor <= n; divisor++) {
    if (n % divisor === 0) return false;
  }
  return n > 1;
}
${named} = (limit) => {
  let found = 0;
  for (let n = 0; n < limit; n++) if (isPrime(n)) found++;
  return found;
};
`;
const PYTHON_PRIMES = `def is_prime(n):
    divisor = 2
    while divisor * divisor <= n:
        if n % divisor == 0:
            return False
        divisor += 1
    return n > 1
def primes(limit):
    return sum(is_prime(n) for n in range(limit))

`;
const repeatScript = (length) =>
  Array.from({ length }, (_, index) => `{\n${primes(`exports.primes${index}`)}}`).join("\n");
const repeatModule = (length) =>
  Array.from({ length }, (_, index) => PYTHON_PRIMES.replaceAll("prime", `prime${index}`)).join("");
const WORK = {
  "primes.mjs": primes("export const primes"),
  "long.js": repeatScript(80),
  "test/primes.test.mjs": 'import { primes } from "../primes.mjs";\ntest("counts", () => void primes(2e6), 60_000);\n',
  "work.js": `exports.add = (a, b) => a + b;
${primes("exports.primes")}exports.tally = (rows) => {
  const totals = new Map();
  for (let id = 0; id < rows; id++) {
    const { name, amount } = JSON.parse(JSON.stringify({ name: "n" + (id % 5003), amount: id }));
    totals.set(name, (totals.get(name) ?? 0) + amount);
  }
  return [...totals].sort((a, b) => a[1] - b[1]);
};
exports.render = (times) => {
  const markdown = new (require(${JSON.stringify(join(tools, "markdown-it"))}))();
  for (let time = 0; time < times; time++) markdown.render("# Title\\n\\n- *one* [two](/a)\\n- three\\n\\n".repeat(50));
};
`,
  "work.py": `import json
def add(a, b):
    return a + b
${PYTHON_PRIMES}def tally(rows):
    totals = {}
    for id in range(rows):
        row = json.loads(json.dumps({"name": "n%d" % (id % 5003), "amount": id}))
        totals[row["name"]] = totals.get(row["name"], 0) + row["amount"]
    return sorted(totals.items(), key=lambda item: item[1])
`,
  "long.py": repeatModule(100),
  "test/work.test.js": 'require("node:test")("adds", () => void require("../work.js").add(1, 2));\n',
  "test/test_work.py": "import unittest, work\nclass Add(unittest.TestCase):\n    def test(self): work.add(1, 2)\n",
};
// The rest of a wide change, which no command loads.
for (let index = 0; index < 50; index++) {
  WORK[`other${index}.js`] = `// Part ${index}.\n${repeatScript(16)}`;
  WORK[`other${index}.py`] = repeatModule(20);
}
const node = (call) => `node -e 'require("./work.js").${call}'`;
const python = (call) => `python3 -c 'import work; work.${call}'`;
const COMMANDS = {
  "Node, one call": node("add(1, 2)"),
  "Node, one call from a script": `echo 'require(process.cwd() + "/work.js").add(1, 2)' > $SCRATCH/a.js; node $SCRATCH/a.js`,
  "Node, npm test": "npm test",
  "Node, JSON and maps": node("tally(4e5)"),
  "Node, a Markdown parser": node("render(150)"),
  "Node, a tight loop": node("primes(2e6)"),
  "Node, a tight loop in an ES module": `node -e 'import("./primes.mjs").then((m) => m.primes(2e6))'`,
  "Node, a tight loop under Vitest": `${tools}/.bin/vitest run --globals primes`,
  "Node, one call into 1,000 lines": `node -e 'require("./long.js").primes0(9)'`,
  // A script that a command writes gets its probes from the first process that loads it.
  "Node, the same in a new copy": `c=$SCRATCH/$RANDOM$RANDOM.js; cp long.js $c; node -e "require('$c').primes0(9)"`,
  "Python, one call": python("add(1, 2)"),
  "Python, unittest": "python3 -m unittest discover -s test",
  "Python, JSON and maps": python("tally(60000)"),
  "Python, a tight loop": python("primes(120000)"),
  "Python, one call into 1,000 lines": "python3 -c 'import long; long.prime0s(9)'",
};

const folder = mkdtempSync(join(tmpdir(), "taskverify-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
process.env.XDG_CACHE_HOME = join(folder, "cache");
// A version manager's shim takes longer than a short program, and would hide our share.
const interpreter = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" });
process.env.PATH = `${process.env.PATH}`.replace(/[^:]*\/shims(?=:|$)/, dirname(interpreter.trim()));
const product = loadProduct(folder, ["sandbox", "git", "checks/reach/changed-code"]);

const project = join(folder, "project");
mkdirSync(join(project, "test"), { recursive: true });
writeFileSync(join(project, "package.json"), '{"scripts":{"test":"node --test test/work.test.js"}}');
for (const command of ["init -b main", "add .", "commit -m Base"]) git(project, command);
for (const [path, text] of Object.entries(WORK)) writeFileSync(join(project, path), text);

const repository = await product.openRepository(project);
const work = await product.captureWork(repository, await product.detectBase(repository, {}), {});
const sandbox = await product.openSandbox({
  work,
  watched: (await product.findChangedCode(work, work.changes)).files,
  isolation: (await product.detectIsolation()).isolation,
  sideEffects: "workspace",
  generated: [],
  readablePaths: [tools],
  signal: new AbortController().signal,
});

/** Milliseconds of user and system time, which bash's `times` gives for all of its children. */
async function measure(command, recorded) {
  const request = { command: `${command} && times`, on: "branch", timeoutMs: 300_000, recorded };
  const { exitCode, output, reach } = await sandbox.run(request);
  if (exitCode !== 0 || (recorded && Object.keys(reach.ran).length === 0)) throw new Error(`${command}\n${output}`);
  const times = [...output.matchAll(/(\d+)m([\d.]+)s/g)].slice(-2);
  return times.reduce((sum, [, minutes, seconds]) => sum + (minutes * 60 + Number(seconds)) * 1000, 0);
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const rows = [];
for (const [name, command] of Object.entries(COMMANDS).filter(([name]) => name.match(process.argv[3] ?? ""))) {
  const pairs = [];
  while (pairs.length < rounds) pairs.push([await measure(command, false), await measure(command, true)]);
  const [plain, recorded] = [0, 1].map((side) => Math.round(median(pairs.map((pair) => pair[side]))));
  const [ratio, first] = [recorded, pairs[0][1]].map((time) => Number((time / plain).toFixed(2)));
  rows.push({ name, "plain ms": plain, "recorded ms": recorded, ratio, "first run": first });
}
const { output: versions } = await sandbox.run({ command: "node -v; python3 -V", on: "branch", timeoutMs: 30_000 });
await sandbox.close();
console.log(`${cpus().length} cores, load ${loadavg()[0].toFixed(1)}, median of ${rounds}\n${versions}`);
console.table(rows);
