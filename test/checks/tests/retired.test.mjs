import { expect, test } from "vitest";
import { verdict } from "./diff.mjs";

const PLAIN = 'test("sends", () => { expect(send(ok()).status).toBe(200); });\n';
const MISSING = 'test("maps ENOENT", () => { expect(send(fault("ENOENT")).status).toBe(404); });\n';
const BRANCH = '  if (reply.code === "ENOENT") return { status: 404 };\n';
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
  ["another test is deleted", "fail test-deleted", code(""), MISSING],
  ["it is only commented out", "fail test-commented-out", code(""), `${PLAIN}// ${MISSING}`],
])("a test is lost, and %s", async (_name, expected, source, tests) => {
  expect(await verdict(BASE, { "src/send.js": source, "src/send.test.js": tests })).toBe(expected);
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
