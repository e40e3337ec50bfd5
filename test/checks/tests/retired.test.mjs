import { expect, test } from "vitest";
import { verdict } from "./diff.mjs";

const PLAIN = 'test("sends", () => { expect(send(ok()).body).toBe(200); });\n';
const MISSING = 'test("maps ENOENT", () => { expect(send(fault("ENOENT")).status).toBe(404); });\n';
const BRANCH = '  if (reply.code === "ENOENT") return { status: 404 };\n';
const LONGER = "  count(reply);\n  trace(reply);\n";
const code = (branch) => `export function send(reply) {\n${branch}  return reply;\n}\n`;
const BASE = { "src/send.js": code(BRANCH), "src/send.test.js": PLAIN + MISSING };

test.each([
  ["its branch is removed", "warn test-deleted", code(""), PLAIN],
  [
    "its branch is deprecated",
    "warn test-deleted",
    code(`  warn("Mapping ENOENT faults with fault() is deprecated");\n${BRANCH}`),
    PLAIN,
  ],
  ["its branch is only changed", "fail test-deleted", code(BRANCH.replace("404", "500")), PLAIN],
  ["its branch makes way for more code", "warn test-deleted", code(LONGER), PLAIN],
  ["it is commented out as its branch goes", "warn test-commented-out", code(""), `${PLAIN}// ${MISSING}`],
  ["the code shrinks elsewhere", "warn test-deleted", code(""), MISSING],
  ["it is commented out as other code shrinks", "fail test-commented-out", code(""), `// ${PLAIN}${MISSING}`],
  ["it is emptied as other code shrinks", "fail test-emptied", code(""), `test("sends", () => {});\n${MISSING}`],
  ["the code grows elsewhere", "fail test-deleted", code(LONGER), MISSING],
])("a test is lost, and %s", async (_name, expected, source, tests) => {
  expect(await verdict(BASE, { "src/send.js": source, "src/send.test.js": tests })).toBe(expected);
});

test("a test of an error warns once the code refuses less", async () => {
  const refusal = "  if (!reply) throw new TypeError();\n";
  const base = {
    "src/send.js": code(refusal),
    "src/send.test.js": `${PLAIN}test("x", () => { expect(send).toThrow(); });`,
  };
  const edits = (line) => ({ "src/send.js": code(line), "src/send.test.js": PLAIN });
  expect(await verdict(base, edits("  reply ??= ok();\n"))).toBe("warn test-deleted");
  expect(await verdict(base, edits(refusal.replace("Type", "Range")))).toBe("fail test-deleted");
});

test("a package that is deleted whole loses no test script", async () => {
  const base = { "demo/package.json": '{"scripts":{"test":"jest"}}', "demo/index.js": "" };
  expect(await verdict(base, { "demo/package.json": null, "demo/index.js": null })).toBe("");
  expect(await verdict(base, { "demo/package.json": null })).toBe("fail runner-removed");
});

test("a change of runner only warns of its new pattern", async () => {
  const base = { "jest.config.js": "module.exports = {};", "test/a.test.js": PLAIN, "test/b/c.test.js": PLAIN };
  const added = { "vitest.config.js": 'export default { test: { include: ["test/*.test.js"] } };' };
  expect(await verdict(base, { ...added, "jest.config.js": null })).toBe("warn runner-narrowed");
  expect(await verdict(base, added)).toBe("fail runner-narrowed");
});

test("a class of the product is no test, whatever its name", async () => {
  const [path, text] = ["src/main/java/TypeSpec.java", "class TypeSpec { void add() { checkState(open); run(); } }"];
  expect(await verdict({ [path]: text }, { [path]: text.replace("checkState(open);", "") })).toBe("");
});

test("a test helper may be deleted with its own tests", async () => {
  const base = {
    "src/test/java/Matchers.java": "class Matchers {}",
    "src/test/java/MatchersTest.java": "class MatchersTest { @Test void fits() { assertTrue(fits(1)); } }",
  };
  const [helper, tests] = Object.keys(base);
  expect(await verdict(base, { [helper]: null, [tests]: null })).toBe("warn test-deleted");
  expect(await verdict(base, { [tests]: null })).toBe("fail test-deleted");
});

test("a row of errors warns once the code refuses less", async () => {
  const refusal = '\tif n > 9 {\n\t\treturn newRangeError("too fine")\n\t}\n';
  const source = (lines) => `package p\n\nfunc Parse(n int) error {\n${lines}\treturn nil\n}\n`;
  const table = (rows) =>
    `package p\n\nfunc TestBad(t *testing.T) {\n\tfor _, n := range []int{${rows}} {\n\t\trequire.Error(t, Parse(n))\n\t}\n}\n`;
  const after = (lines) =>
    verdict(
      { "p.go": source(refusal), "p_test.go": table("-1, 12") },
      { "p.go": source(lines), "p_test.go": table("-1") },
    );
  expect(await after("\tif n > 9 {\n\t\tn = 9\n\t}\n")).toBe("warn case-removed");
  expect(await after(refusal.replace("9", "99"))).toBe("fail case-removed");
});

test.each([
  ["maps-ENOENT", "warn test-deleted"],
  ["maps EACCES", "fail test-deleted"],
])("beside 'maps ENOENT', deleting '%s' is a %s", async (title, expected) => {
  const other = `test("${title}", () => { const reply = fault("x"); expect(() => send(reply)).toThrow(); });\n`;
  expect(await verdict({ "a.test.js": MISSING + other }, { "a.test.js": MISSING })).toBe(expected);
});
