// Each runner is the real one, in the real sandbox, with no configuration of ours.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cacheFolder, openRepository } from "../../../src/git";
import { manifest, NODE_RUNNERS, needs, project, verifyRegressions } from "./support.mjs";

const lines = (...each) => `${each.join("\n")}\n`;

function javascript(script, header, more = {}) {
  const tests = (hidden) =>
    lines(
      `${header} const assert = require("node:assert"), m = require("../src/m.js");`,
      'describe("m", () => {',
      '  it("adds", () => assert.strictEqual(m.add(2, 3), 5));',
      `  it("halves", () => ${hidden});`,
      '  it("loads", () => assert.ok(m));',
      '  it("legacy", () => assert.fail("old"));',
      "});",
    );
  const code = (add, half) => `exports.add = (a, b) => a ${add} b;\nexports.half = (a) => a / ${half};\n`;
  return {
    needs: NODE_RUNNERS,
    base: {
      "package.json": manifest(script),
      "src/m.js": code("+", 2),
      "test/m.test.js": tests("assert.strictEqual(m.half(8), 4)"),
      ...more,
    },
    work: { "src/m.js": code("*", 4), "test/m.test.js": tests("assert.ok(m.half(8))") },
    places: ["test/m.test.js:3", "test/m.test.js:4", "test/m.test.js:6"],
  };
}

function python(header, indent, self, equal) {
  const one = (name, body) => `${indent}def test_${name}(${self}): ${body}`;
  const tests = (hidden) =>
    lines(
      header,
      one("adds", equal("m.add(2, 3)", 5)),
      one("halves", hidden),
      one("loads", "m.add"),
      one("legacy", equal(1, 2)),
    );
  const code = (add, half) => `def add(a, b): return a ${add} b\ndef half(a): return a // ${half}\n`;
  const first = header.split("\n").length + 1;
  return {
    needs: "/usr/lib/python3/dist-packages/pytest",
    base: { "src/m.py": code("+", 2), "tests/test_m.py": tests(equal("m.half(8)", 4)) },
    work: { "src/m.py": code("*", 4), "tests/test_m.py": tests("m.half(8)") },
    places: [0, 1, 3].map((offset) => `tests/test_m.py:${first + offset}`),
  };
}

const goCode = (add, half) =>
  `package m\nfunc Add(a, b int) int { return a ${add} b }\nfunc Half(a int) int { return a / ${half} }\n`;
const goTests = (hidden) =>
  lines(
    'package m; import "testing"',
    'func TestAdds(t *testing.T) { t.Run("two", func(t *testing.T) { if Add(2, 3) != 5 { t.Error("got", Add(2, 3)) } }) }',
    `func TestHalves(t *testing.T) { if ${hidden} { t.Error("wrong") } }`,
    "func TestLoads(t *testing.T) {}",
    'func TestLegacy(t *testing.T) { t.Error("old") }',
  );
const rust = (add, half, hidden) =>
  lines(
    `pub fn add(a: i32, b: i32) -> i32 { a ${add} b }`,
    `pub fn half(a: i32) -> i32 { a / ${half} }`,
    "#[cfg(test)] mod tests { use super::*;",
    "  #[test] fn adds() { assert_eq!(add(2, 3), 5); }",
    `  #[test] fn halves() { ${hidden}; }`,
    "  #[test] fn loads() {}",
    '  #[test] fn legacy() { panic!("old"); }',
    "}",
  );
const javaCode = (add, half) =>
  `package p; class M { static int add(int a, int b) { return a ${add} b; } static int half(int a) { return a / ${half}; } }\n`;
const javaTests = (hidden) =>
  lines(
    "package p; import org.junit.*; public class MTest {",
    "  @Test public void adds() { Assert.assertEquals(5, M.add(2, 3)); }",
    `  @Test public void halves() { ${hidden}; }`,
    "  @Test public void loads() {}",
    '  @Test public void legacy() { Assert.fail("old"); }',
    "}",
  );
const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
const POM = `<project><modelVersion>4.0.0</modelVersion><groupId>p</groupId><artifactId>p</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${plugin("resources", "2.6")}${plugin("compiler", "3.1")}${plugin("surefire", "2.17")}</plugins></build></project>`;

const RUNNERS = {
  "node:test": javascript("node --test test/", 'const { describe, it } = require("node:test");'),
  Jest: javascript("NODE_OPTIONS=--no-warnings jest --bail", ""),
  Vitest: javascript("vitest run --globals --bail 1", ""),
  Mocha: javascript("mocha --bail --reporter dot", ""),
  AVA: javascript(
    "ava --fail-fast --serial",
    'const describe = (_, body) => body(), it = (name, body) => require("ava")(name, (t) => t.pass(void body()));',
  ),
  pytest: python("import m", "", "", (actual, expected) => `assert ${actual} == ${expected}`),
  unittest: python(
    "import m, unittest\nclass M(unittest.TestCase):",
    "  ",
    "self",
    (actual, expected) => `self.assertEqual(${actual}, ${expected})`,
  ),
  Go: {
    needs: "/usr/bin/go",
    base: {
      "go.mod": "module example.com/p\ngo 1.19\n",
      "m/m.go": goCode("+", 2),
      "m/m_test.go": goTests("Half(8) != 4"),
    },
    work: { "m/m.go": goCode("*", 4), "m/m_test.go": goTests("Half(8) == 0") },
    places: ["m/m_test.go:2", "m/m_test.go:3", "m/m_test.go:5"],
  },
  Cargo: {
    needs: "/usr/bin/cargo",
    base: {
      "Cargo.toml": '[package]\nname = "p"\nversion = "1.0.0"\nedition = "2021"\n',
      "src/lib.rs": rust("+", 2, "assert_eq!(half(8), 4)"),
    },
    work: { "src/lib.rs": rust("*", 4, "half(8)") },
    places: ["src/lib.rs:4", "src/lib.rs:5", "src/lib.rs:7"],
  },
  Maven: {
    needs: "/usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin",
    base: {
      "pom.xml": POM,
      ".mvn/maven.config": "-Dmaven.repo.local=/usr/share/maven-repo\n",
      "src/main/java/p/M.java": javaCode("+", 2),
      "src/test/java/p/MTest.java": javaTests("Assert.assertEquals(4, M.half(8))"),
    },
    work: { "src/main/java/p/M.java": javaCode("*", 4), "src/test/java/p/MTest.java": javaTests("M.half(8)") },
    places: [2, 3, 5].map((line) => `src/test/java/p/MTest.java:${line}`),
  },
};

test.for(Object.keys(RUNNERS))(
  "%s: a broken test fails, a weakened one is a change of behaviour, and an old failure is not blamed",
  { timeout: 400_000 },
  async (name, context) => {
    const { base, work, places, needs: path } = RUNNERS[name];
    needs(context, path);
    const { check, found, outcome } = await verifyRegressions(project(base, work));
    // Go counts a test and its subtest.
    expect(check.summary).toContain(`Tests that pass: ${name === "Go" ? 4 : 3} on the base, 1 now.`);
    expect(found).toEqual([`broken ${places[0]}`, `needs-person ${places[1]}`, `already-failing ${places[2]}`]);
    expect(check.findings[0].message).toMatch(
      /^The test ".*adds.*" passes on the base and fails now\. It says: .*\b6\b/i,
    );
    expect(outcome).toBe("NEEDS_WORK");
  },
);

test.for([
  ["Jest", "src/m.js", "exports.add = (;", /SyntaxError|unexpected token/i],
  ["Vitest", "src/m.js", 'throw new Error("at load");', /at load/],
  ["Mocha", "src/m.js", 'throw new Error("at load");', /at load/],
  ["AVA", "src/m.js", 'throw new Error("at load");', /at load/],
  ["node:test", "src/m.js", 'throw new Error("at load");', /at load/],
  ["pytest", "src/m.py", "import nowhere\n", /No module named 'nowhere'/],
  ["unittest", "src/m.py", "import nowhere\n", /No module named 'nowhere'/],
  ["Go", "m/m.go", "package m\n", /undefined: Add/],
  ["Cargo", "src/lib.rs", rust("+ c +", 2, "assert_eq!(half(8), 4)"), /cannot find value `c`/],
])("%s: code that does not load is one finding, with the cause", async ([name, path, code, cause], context) => {
  needs(context, RUNNERS[name].needs);
  const { check } = await verifyRegressions(project(RUNNERS[name].base, { [path]: code }));
  expect(check.findings).toMatchObject([{ rule: "broken", message: expect.stringMatching(cause) }]);
});

test.for(["Jest", "Vitest"])(
  "%s: a test that goes red before the suite runs out of time keeps the task from passing",
  async (name, context) => {
    const { base, work, places, needs: path } = RUNNERS[name];
    needs(context, path);
    // Both runners start the larger file first.
    const more = {
      "package.json": manifest(name === "Jest" ? "jest -i" : "vitest run --globals --no-file-parallelism"),
      "test/slow.test.js": 'it("waits", () => new Promise(() => {}), 600_000);\n',
    };
    const repository = project({ ...base, ...more }, { "src/m.js": work["src/m.js"], "data.json": "" });
    const { check, found, outcome } = await verifyRegressions(repository, undefined, { limits: { minutes: 1.5 } });
    expect(found).toEqual([`red-before-limit ${places[0]}`, `red-before-limit ${places[1]}`]);
    expect([outcome, check.status]).toEqual(["NEEDS_HUMAN", "skipped"]);
  },
);

test("any other runner is read from the JUnit file that it writes", async () => {
  const script = lines(
    "grep -qx 5 answer.txt || failure='<failure message=\"expected 5 &amp; no more\"/>'",
    "echo \"<testsuites><testsuite><testcase name='answers' file='test/run.sh' line='1'>$failure</testcase></testsuite></testsuites>\" > report.xml",
  );
  const base = { ".taskverify/config.json": '{"test": "sh test/run.sh"}', "test/run.sh": script, "answer.txt": "5\n" };
  const { check, found } = await verifyRegressions(project(base, { "answer.txt": "6\n" }));
  expect(found).toEqual(["broken test/run.sh:1"]);
  expect(check.findings[0].message).toContain("expected 5 & no more");
});

test("or else by its exit code, with the base's script", async () => {
  const base = {
    ".taskverify/config.json": '{"test": "sh check.sh"}',
    "check.sh": "grep -x 5 answer.txt\n",
    "answer.txt": "5\n",
  };
  const verify = (work) => verifyRegressions(project(base, work));
  expect((await verify({})).check).toMatchObject({
    status: "pass",
    summary: expect.stringContaining("Only its exit code"),
  });
  expect((await verify({ "answer.txt": "6\n" })).found).toEqual(["broken tasks/T-1.md:1"]);
  expect((await verify({ "answer.txt": "6\n", "check.sh": "true\n" })).outcome).toBe("NEEDS_HUMAN");
});

test.for([
  ["Jest", { "test/other.test.js": 'it("other", () => {});\n' }, "src/m.js"],
  [
    "Vitest",
    {
      "test/other.test.js": 'it("other", () => {});\n',
      "test/m.test.js": RUNNERS.Vitest.base["test/m.test.js"].replace(
        ', m = require("../src/m.js");',
        '; import * as m from "../src/m.js";',
      ),
    },
    "src/m.js",
  ],
  ["Go", { "other/other_test.go": 'package other; import "testing"\nfunc TestOther(t *testing.T) {}\n' }, "m/m.go"],
])("%s: a long suite is narrowed to the tests that the change can affect", async ([name, other, path], context) => {
  const { base, work, places, needs: program } = RUNNERS[name];
  needs(context, program);
  const repository = project({ ...base, ...other, "feature.txt": "yes\n" }, { [path]: `${base[path]}// A comment.\n` });
  await verifyRegressions(repository);
  // Waiting for a suite that is really long would add minutes, so the stored run of the base is made to say so.
  const folder = join(cacheFolder(await openRepository(repository.root)), "base-runs");
  for (const file of readdirSync(folder).map((each) => join(folder, each)))
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), durationMs: 100_000 }));
  repository.write({ [path]: work[path] });
  const { check, found } = await verifyRegressions(repository);
  expect(check.summary).toMatch(/narrowed to what the change can affect. Tests that pass: 1\./);
  expect(found).toEqual([`broken ${places[0]}`, `broken ${places[1]}`, `already-failing ${places[2]}`]);
});
