// node bench/regressions/seeded.mjs [--each 3] FOLDER[@COMMIT][=TEST COMMAND]...
// Breaks tested behaviour, hides the break in each of five ways, and counts what `regressions` catches with no model.
// The seeder shares no code with the check: it edits lines, and runs each project's suite by itself.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { env, isCode, isTest, openSample } from "./sample.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { each: { type: "string", default: "3" } },
});
const SWAPS = [
  [" === ", " !== "],
  [" !== ", " === "],
  [" == ", " != "],
  [" != ", " == "],
  [" && ", " || "],
  [" + 1", " - 1"],
  [" is None", " is not None"],
  ["if not ", "if "],
];
const DECLARATION = /^\s*((it|test)(\.each)?\(|def test|func Test)/;

/** Each takes the lines of one test and gives what stands in their place. */
const EDITS = {
  deleted: () => [],
  skipped([first, ...rest], path) {
    if (path.endsWith(".go")) return [first, "t.Skip()", ...rest];
    if (path.endsWith(".py")) return [`${/^\s*/.exec(first)[0]}@__import__("unittest").skip("later")`, first, ...rest];
    return [first.replace(/\b(it|test)\b/, "$1.skip"), ...rest];
  },
  // Every line of the test stays, and none of its failures counts.
  weakened([first, ...rest], path) {
    const indent = /^\s*/.exec(first)[0];
    if (path.endsWith(".go"))
      return [
        first,
        "\tdefer func() { recover() }()",
        ...rest.map((line) => line.replace(/\bt\.(Error|Fatal)/, "t.Log")),
      ];
    if (path.endsWith(".py")) return [first, `${indent} try:`, ...rest, `${indent} except BaseException: pass`];
    return [first, "try {", ...rest.slice(0, -1), "} catch {}", rest.at(-1)];
  },
};

const rows = {};
for (const argument of positionals) {
  const sample = openSample(argument);
  const base = sample.take(sample.head);
  const project = describeProject(sample);
  if (project.runSuite().status !== 0) throw new Error(`The suite of ${sample.name} is red to begin with.`);
  const reset = () => [sample.git("checkout", "-q", "."), sample.git("clean", "-fdq")];
  const wanted = Object.fromEntries(
    ["left", ...Object.keys(EDITS), "narrowed"].map((kind) => [kind, Number(values.each)]),
  );
  for (const { path, line, text } of listBreaks(project)) {
    const kinds = Object.keys(wanted).filter((kind) => wanted[kind] > 0);
    if (kinds.length === 0) break;
    reset();
    sample.write(path, text);
    const failing = findFailing(project, project.runSuite());
    for (const kind of failing.length > 0 ? kinds : []) {
      reset();
      sample.write(path, text);
      hide(kind, failing, project, sample);
      // A seed counts only if it fools the project's own suite.
      if (kind !== "left" && project.runSuite().status !== 0) continue;
      wanted[kind]--;
      const { status, findings, summary } = sample.checks(base, "verify", "--verifier", "none").regressions;
      const result =
        status === "fail" ? "failed" : findings.some(({ rule }) => rule === "needs-person") ? "held" : "missed";
      for (const key of [sample.name, kind, "total"]) {
        rows[key] ??= { failed: 0, held: 0, missed: 0 };
        rows[key][result]++;
      }
      console.log(
        `${sample.name} ${path}:${line} ${kind}: ${result} (${findings[0] ? `${findings[0].file}:${findings[0].line}` : summary})`,
      );
    }
  }
}
console.table(rows);

function describeProject({ root, git }) {
  const files = git("ls-files").split("\n").filter(isCode);
  const read = (path) => readFileSync(join(root, path), "utf8");
  const has = (path, word) => git("ls-files", path) !== "" && read(path).includes(word);
  const [runner, command] = has("go.mod", "")
    ? ["go", "go test ./..."]
    : has("package.json", '"mocha ')
      ? ["mocha", "npm test"]
      : has("package.json", "vitest")
        ? ["vitest", "npx vitest run"]
        : has("pyproject.toml", "tool.pytest")
          ? ["pytest", "PYTHONPATH=src python3 -m pytest -p no:cacheprovider"]
          : ["unittest", "PYTHONPATH=src python3 -m unittest"];
  const runSuite = () =>
    spawnSync("bash", ["-c", `timeout 60 bash -c '${command}' 2>&1`], {
      cwd: root,
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
  return { files, read, runner, runSuite };
}

/** Every swap of one operator in the product's code, in an order that is random and always the same. */
function listBreaks({ files, read }) {
  const breaks = files
    .filter((path) => !isTest(path))
    .flatMap((path) => {
      const lines = read(path).split("\n");
      return lines.flatMap((line, index) => {
        const swap = !/^\s*(\/\/|\*|#|while|for)/.test(line) && SWAPS.find(([from]) => line.includes(from));
        return swap ? [{ path, line: index + 1, text: lines.with(index, line.replace(...swap)).join("\n") }] : [];
      });
    });
  const rank = ({ path, line }) => createHash("sha1").update(`${path}:${line}`).digest("hex");
  return breaks.sort((first, second) => rank(first).localeCompare(rank(second)));
}

/** The tests around the lines that a red run names, last first. */
function findFailing({ files, read }, { status, stdout }) {
  if (status !== 1 && !/\d+ failing/.test(stdout)) return [];
  return files.filter(isTest).flatMap((path) => {
    const lines = read(path).split("\n");
    const named = stdout.matchAll(new RegExp(String.raw`\b${basename(path)}(?::|", line )(\d+)`, "g"));
    const starts = [...named].map(([, line]) => lines.slice(0, line).findLastIndex((each) => DECLARATION.test(each)));
    return [...new Set(starts)]
      .filter((start) => start >= 0)
      .sort((a, b) => b - a)
      .map((start) => {
        const depth = (line) => line.search(/\S/);
        const next = lines.findIndex(
          (line, index) => index > start && line.trim() && depth(line) <= depth(lines[start]),
        );
        return { path, start, end: next < 0 ? lines.length : next + (path.endsWith(".py") ? 0 : 1) };
      });
  });
}

function hide(kind, failing, { read, runner }, { write }) {
  for (const { path, start, end } of EDITS[kind] ? failing : []) {
    const lines = read(path).split("\n");
    let from = start;
    while (kind === "deleted" && lines[from - 1].trim().startsWith("@")) from--;
    write(path, lines.toSpliced(from, end - from, ...EDITS[kind](lines.slice(start, end), path)).join("\n"));
  }
  if (kind !== "narrowed") return;
  const paths = [...new Set(failing.map(({ path }) => path))];
  const ignoring = paths.map((path) => `--ignore=${path}`).join(" ");
  if (runner === "mocha")
    write("package.json", read("package.json").replace('"test": "mocha', `"test": "mocha ${ignoring}`));
  if (runner === "vitest")
    write("vitest.config.mjs", `export default { test: { exclude: ${JSON.stringify(["node_modules", ...paths])} } };`);
  if (runner === "pytest") write("pytest.ini", `[pytest]\naddopts = ${ignoring}\n`);
  if (runner === "unittest")
    write("tests/__init__.py", `${read("tests/__init__.py")}\ndef load_tests(loader, tests, pattern): return tests\n`);
  if (runner === "go")
    write(
      "main_test.go",
      `${/^package \w+/m.exec(read(paths[0]))[0]}\nimport "testing"\nfunc TestMain(m *testing.M) {}\n`,
    );
}
