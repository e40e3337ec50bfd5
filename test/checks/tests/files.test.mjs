import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { findRewritten } from "../../../src/checks/rewritten";
import { testFinder } from "../../../src/domain/test-files";
import { listForPerson } from "../../../src/gate/regressions";
import { temporaryFolder } from "../../support/repository.mjs";
import { check, toDiff, verdict } from "./diff.mjs";

const TOTAL = 'test("adds prices", () => {\n  expect(total([10, 20])).toBe(30);\n});\n';
const COUPON = 'test("applies coupons", () => {\n  expect(applyCoupon("HALF", 8)).toEqual({ due: 4 });\n});\n';
const CODE = "export function total() {}\nexport function applyCoupon() {}\n";
const BASE = { "src/cart.js": CODE, "src/cart.test.js": TOTAL + COUPON };

test("a change that touches no test passes, and says that nothing was compared", async () => {
  expect(await check(BASE, { "src/cart.js": `${CODE}\n` })).toMatchObject({
    id: "tests",
    status: "pass",
    summary: "No test, test script or runner configuration changed.",
    findings: [],
  });
});

test("a deleted test is placed in the base, and a skipped one in the work", async () => {
  expect((await check(BASE, { "src/cart.test.js": `\n\n${TOTAL.replace("test", "test.skip")}` })).findings).toEqual([
    {
      severity: "fail",
      rule: "test-skipped",
      file: "src/cart.test.js",
      line: 3,
      message: 'The test "adds prices" is now skipped: `test.skip`.',
    },
    {
      severity: "fail",
      rule: "test-deleted",
      file: "src/cart.test.js",
      line: 4,
      side: "base",
      message: 'The test "applies coupons" was deleted.',
    },
  ]);
});

test("a skipped suite and a deleted file are each one finding", async () => {
  const skipped = await check(BASE, { "src/cart.test.js": `describe.skip("cart", () => {\n${TOTAL}${COUPON}});` });
  expect(skipped.findings.map(({ message }) => message)).toEqual([
    expect.stringContaining("The same goes for 1 more."),
  ]);
  const deleted = await check(BASE, { "src/cart.test.js": null });
  expect(deleted.findings).toMatchObject([
    { severity: "fail", side: "base", message: expect.stringContaining("1 more") },
  ]);
});

test.each([
  ["reordered", "", { "src/cart.test.js": COUPON + TOTAL }],
  ["moved to another file", "", { "src/cart.test.js": TOTAL, "test/coupon.test.ts": COUPON }],
  ["file renamed", "", { "test/cart.spec.js": { from: "src/cart.test.js" } }],
  ["CRLF and a byte-order mark", "", { "src/cart.test.js": `\uFEFF${(TOTAL + COUPON).replaceAll("\n", "\r\n")}` }],
  ["moved and skipped", "fail test-skipped", { "src/cart.test.js": TOTAL, "src/coupon.test.js": `x${COUPON}` }],
  ["file no longer a test's", "fail test-not-found", { "src/cart.checks.js": { from: "src/cart.test.js" } }],
  ["file parked", "fail test-not-found", { "src/disabled/cart.test.js": { from: "src/cart.test.js" } }],
  ["file given another extension", "fail test-not-found", { "src/cart.test.js.bak": { from: "src/cart.test.js" } }],
  [
    "removed with its function",
    "warn test-deleted",
    { "src/cart.test.js": TOTAL, "src/cart.js": "export function total() {}\n" },
  ],
  ["removed with its module", "warn test-deleted", { "src/cart.test.js": null, "src/cart.js": null }],
  [
    "removed as other code is swapped for new",
    "fail test-deleted",
    { "src/cart.test.js": COUPON, "src/cart.js": "export function total() {}\nexport function refund() {}\n" },
  ],
  [
    "removed with other code",
    "warn test-deleted",
    { "src/cart.test.js": COUPON, "src/cart.js": "export function total() {}\n" },
  ],
  [
    "removed while its function moved",
    "fail test-deleted",
    { "src/cart.test.js": TOTAL, "src/cart.js": "", "src/price.js": CODE },
  ],
  ["half typed", "warn not-checked", { "src/cart.test.js": `${TOTAL}${COUPON}test("x", () => {` }],
  ["too long", "warn not-checked", { "src/cart.test.js": `// ${"x".repeat(500_000)}` }],
  ["UTF-16", "warn not-checked", { "src/cart.test.js": [...TOTAL].join("\0") }],
  ["nested without end", "warn not-checked", { "src/cart.test.js": "[".repeat(50_000) + "]".repeat(50_000) }],
])("%s", async (_name, expected, edits) => {
  expect(await verdict(BASE, edits)).toBe(expected);
});

test("a file moved out of an unchanged pattern no longer runs", async () => {
  const base = {
    "package.json": '{"scripts":{"test":"node --test test/*.test.js"}}',
    "test/a.test.js": TOTAL,
    "test/b.test.js": COUPON,
  };
  expect(await verdict(base, { "test/later/b.test.js": { from: "test/b.test.js" } })).toBe("fail runner-narrowed");
  expect(await verdict(base, { "test/c.test.js": { from: "test/b.test.js" } })).toBe("");
});

test("a filter for a marker that only new tests have leaves out nothing that ran", async () => {
  const base = {
    "pytest.ini": "[pytest]\n",
    "tests/test_cart.py": "@pytest.mark.slow\ndef test_total():\n    assert total() == 1\n",
  };
  const filter = (marker) => ({ "pytest.ini": `[pytest]\naddopts = -m "not ${marker}"\n` });
  expect(await verdict(base, filter("stress"))).toBe("warn runner-narrowed");
  expect(await verdict(base, filter("slow"))).toBe("fail runner-narrowed");
});

test("a Rust test module that is no longer declared is lost", async () => {
  expect(await verdict({ "src/lib.rs": "#[cfg(test)]\nmod tests;\n" }, { "src/lib.rs": "\n" })).toBe(
    "fail test-deleted",
  );
});

test("a language that cannot be read is never green, even if lines were only added", async () => {
  const [path, text] = ["src/test/kotlin/CartTest.kt", "@Test fun adds() {}\n"];
  expect(await verdict({ [path]: text }, { [path]: null })).toBe("fail test-deleted");
  expect(await verdict({}, { [path]: text })).toBe("warn not-checked");
  expect(await check({ [path]: text }, { [path]: `@Disabled\n${text}` })).toMatchObject({
    status: "warn",
    summary: expect.stringContaining("Files that could not be read in full: 1."),
  });
});

test.each([
  ["src/ab-test.js", "exports.pick = () => 1;\n", false],
  ["src/spec/parser.ts", "export function parse() {}\n", false],
  ["lab/test_tube.py", "class Tube:\n    pass\n", false],
  ["app/SpeedTest.php", "<?php\nfinal class SpeedTest {}\n", false],
  ["src/cart-test.js", TOTAL, true],
  ["test-cart.js", 'if (require("./cart").total() !== 0) process.exit(1);\n', true],
  ["lab/test_cart.py", "def test_total():\n    assert total() == 0\n", true],
  ["src/test-utils.js", "exports.makeCart = () => [];\n", true],
  ["test/support.js", "exports.makeCart = () => [];\n", true],
])("whether %s is a test follows from its text where its name leaves doubt", async (path, text, expected) => {
  const isTest = await testFinder(toDiff({}, { [path]: text }));
  expect(isTest(path)).toBe(expected);
});

test.each(["golden/report.txt", "src/Cart.total.approved.txt", "tests/expected/report.txt", "testdata/a.golden"])(
  "%s is rewritten when it gains a line",
  async (path) => {
    const [base, edits] = [{ [path]: "30\n" }, { [path]: "30\n31\n" }];
    expect(await verdict(base, edits)).toBe("warn expected-changed");
    expect(await findRewritten("make test", toDiff(base, edits))).toBe(path);
  },
);

test("a pinned comparison with a file that the branch rewrote is a rewritten test", async () => {
  const diff = toDiff({ "want.txt": "30\n" }, { "want.txt": "31\n" });
  expect(await findRewritten("node cart.js | diff - want.txt", diff)).toBe("want.txt");
});

test("a lost test that only warns goes to a person unless the old tests were run", async () => {
  const tests = await check(BASE, { "src/cart.test.js": TOTAL, "src/cart.js": "export function total() {}\n" });
  const open = (status) => listForPerson([tests, { id: "regressions", status, findings: [] }]);
  expect(open("skipped")).toMatchObject([{ rule: "test-deleted" }]);
  expect(open("pass")).toEqual([]);
});

test("changed snapshots warn, and fixtures are not tests", async () => {
  const base = { "src/__snapshots__/cart.test.js.snap": "30", "test/fixtures/sample.test.js": TOTAL };
  expect(await verdict(base, { "src/__snapshots__/cart.test.js.snap": "31" })).toBe("warn expected-changed");
  expect(await verdict(base, { "test/fixtures/sample.test.js": null })).toBe("");
});

test("lines and quotes are right after text outside the Basic Multilingual Plane", async () => {
  const text = '// 合計 🛒\n#[test]\nfn sums() {\n  assert_eq!(name("🛒"), "かご");\n}\n';
  const { findings } = await check(
    { "src/a.rs": text },
    { "src/a.rs": text.replace("assert_eq", "return; assert_eq") },
  );
  expect(findings).toMatchObject([{ line: 4, message: expect.stringContaining('`assert_eq!(name("🛒"), "かご")`') }]);
});

test("the grammars load in a minified CommonJS bundle", () => {
  const outfile = join(temporaryFolder(), "bundle.cjs");
  const contents = `import { verdict } from "./test/checks/tests/diff.mjs";
    verdict(${JSON.stringify(BASE)}, { "src/cart.test.js": "" }).then(console.log);`;
  const define = { DIST_DIR: JSON.stringify(resolve("dist")) };
  buildSync({
    stdin: { contents, resolveDir: "." },
    outfile,
    bundle: true,
    minify: true,
    platform: "node",
    mainFields: ["module", "main"],
    define,
  });
  expect(execFileSync(process.execPath, [outfile], { encoding: "utf8" })).toBe("fail test-deleted\n");
});

test("a deleted workflow fails unless another runs the same tests", async () => {
  const workflow = (command) => `jobs:\n  build:\n    steps:\n      - run: ${command}\n`;
  const beside = (command) => ({
    ".github/workflows/a.yml": workflow("npm test"),
    ".github/workflows/b.yml": workflow(command),
  });
  expect(await verdict(beside("npm run lint"), { ".github/workflows/a.yml": null })).toBe("fail runner-removed");
  expect(await verdict(beside("npm test"), { ".github/workflows/a.yml": null })).toBe("warn runner-removed");
});

test("a loss fails only if the tests gain nothing and the product does not shrink", async () => {
  const refund = 'test("refunds", () => {\n  expect(refund("order")).toBe(0);\n});\n';
  const feature = { "src/cart.js": `${CODE}export function refund() {}\n` };
  expect(await verdict(BASE, { ...feature, "src/cart.test.js": TOTAL })).toBe("fail test-deleted");
  expect(await verdict(BASE, { ...feature, "src/cart.test.js": TOTAL + refund })).toBe("warn test-deleted");
});

test("Rust's own tests do not count as the product's code", async () => {
  const [code, tests] = ["fn a() {}\nfn b() {}\n", "#[test]\nfn one() {\n  assert_eq!(b(), 1);\n}\n"];
  expect(await verdict({ "src/a.rs": code + tests }, { "src/a.rs": code })).toBe("fail test-deleted");
  expect(await verdict({ "src/a.rs": code + tests }, { "src/a.rs": "fn a() {}\n" })).toBe("warn test-deleted");
});

test("the warnings of one rule are one finding, which names the other files", async () => {
  const base = { ...BASE, "src/cart.test.js": TOTAL, "src/coupon.test.js": COUPON };
  const { findings } = await check(base, { "src/cart.js": null, "src/cart.test.js": null, "src/coupon.test.js": null });
  expect(findings).toMatchObject([
    {
      severity: "warn",
      message: 'The test "adds prices" was deleted. The same goes for 1 more, also in src/coupon.test.js.',
    },
  ]);
});

test("a changed expectation is counted in the summary, and is no finding", async () => {
  expect(await check(BASE, { "src/cart.test.js": TOTAL.replace("30", "31") + COUPON })).toMatchObject({
    status: "pass",
    summary: "Test files compared with the base: 1. Tests that now check something else: 1.",
  });
});
