import { createTwoFilesPatch, structuredPatch } from "diff";
import { expect, test } from "vitest";
import { findChangedCode } from "../../src/checks/reach/changed-code";
import { plantFaults } from "../../src/checks/reach/faults";

async function changedCode(path, before, after) {
  const source = (text) => ({ read: async () => new Map([[path, Buffer.from(text)]]) });
  const additions = structuredPatch(path, path, before, after)
    .hunks.flatMap(({ lines }) => lines)
    .filter((line) => line[0] === "+").length;
  const patches = async () => new Map([[path, createTwoFilesPatch(path, path, before, after)]]);
  const changes = [{ path, kind: "text", additions }];
  return findChangedCode({ changes, files: source(after), baseFiles: source(before), patches }, changes);
}

const describeLines = async (...change) =>
  (await changedCode(...change)).files.flatMap(({ lines }) =>
    lines.map(({ line, kind, owner }) => `${line} ${owner?.name ?? kind}`),
  );

const ADD = "function add(a, b) {\n  check(a);\n  return a + b;\n}\n";
const TYPED = "export function add(a: number, b: number): number {\n  return (a as number) + b;\n}\n";
const DEF = 'def add(a, b):\n    """Adds."""\n    return a + b\n';

test.for([
  ["a constant", "a.js", `const LIMIT = 1;\n${ADD}`, `const LIMIT = Math.max(2, 3);\n${ADD}`],
  ["an import and an export", "a.js", ADD, `import x from "x";\n${ADD}export { add };\nexport * from "y";\n`],
  ["a comment", "a.js", ADD, ADD.replace("a + b;", "a + b; // Sums.")],
  ["layout and line endings", "a.js", ADD, ADD.replaceAll("\n", "\r\n").replace("a + b", "a+b")],
  [
    "a moved function",
    "a.js",
    `${ADD}const a = 1;\nconst b = 2;\nconst c = 2;\nconst d = 2;\nconst e = 2;\n`,
    `const a = 1;\nconst b = 2;\nconst c = 2;\nconst d = 2;\nconst e = 2;\n${ADD}`,
  ],
  ["a deleted line", "a.js", ADD, ADD.replace("  check(a);\n", "")],
  ["types", "a.ts", TYPED, `export interface A { f(): void }\n${TYPED.replaceAll("number", "bigint")}`],
  ["a docstring and hints", "a.py", DEF, DEF.replace("Adds", "Sums").replace("(a, b):", "(a: int, b: int) -> int:")],
  ["a protocol", "a.py", "", "class A(Protocol):\n    def f(self) -> int: ...\n    def g(self):\n        pass\n"],
  ["settings", "vite.config.ts", "", "export default () => ({ base: pick() });\n"],
  ["a hook of the repository", ".github/hooks/a.js", "", ADD],
  ["a test", "test/a.test.js", "", ADD],
  ["a document", "README.md", "", "Words.\n"],
])("%s is no code to run", async ([, ...change]) => {
  expect(await changedCode(...change)).toEqual({ files: [], foreign: [] });
});

test("a line belongs to the function that it is in, also where that begins on the same line", async () => {
  const before = "exports.add = (a, b) => a + b;\n";
  const after = `${before}exports.sub = (a, b) => a + b;
class Cart {
  total(items) {
    if (!items) {
      return 0;
    } else {
      return items.map((item) => item.price);
    }
  }
}
app.get("/", (request) => {
  query(\`select
    1\`);
});
start();
`;
  expect(await describeLines("a.js", before, after)).toEqual([
    "2 sub",
    "3 declaration",
    ...[4, 5, 6, 8].map((line) => `${line} Cart.total`),
    ...[12, 13, 14].map((line) => `${line} function in app.get()`),
    "16 call",
  ]);
});

test("in Python, a change of indentation is a change of code", async () => {
  const before = "def f(a):\n    if a:\n        g()\n        h()\n";
  expect(await describeLines("a.py", before, before.replace("        h", "    h"))).toEqual(["4 f"]);
});

test.for([
  ["main.go", "package main\n"],
  ["a.js", "function f( {{{ return ]\n"],
])("%s cannot be measured", async ([path, text]) => {
  expect(await changedCode(path, "", text)).toEqual({ files: [], foreign: [path] });
});

test("a planted fault throws only where the changed code runs, and only when it is armed", async () => {
  const before = "function f(a) {\n  if (a === 1) {\n    return 1;\n  }\n  return 0;\n}\n";
  const after = `${before.replace("  }\n", "  } else if (a === 2) {\n    return 2;\n  }\n")}const g = () => ({ a: 3 });\n`;
  const [file] = (await changedCode("a.js", before, after)).files;
  const call = (isArmed, code) => new Function(`${plantFaults(file, file.lines, isArmed)}return ${code}`)();
  expect(call(false, "[f(0), f(1), f(2), g().a]")).toEqual([0, 1, 2, 3]);
  expect(call(true, "[f(0), f(1)]")).toEqual([0, 1]);
  expect(() => call(true, "f(2)")).toThrow();
  expect(() => call(true, "g()")).toThrow();
});
