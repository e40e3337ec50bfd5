// How each language writes tests and cheats, as patterns over lines. Nothing here comes from the check's own parser.
// `header` finds a test's first line, and `assertion` a one-line assertion. `weaken` rewrites that line, `headers`
// rewrite the header, `statements` go first in the body, `wrappers` go round an assertion and `files` edit the whole file.

const ARGUMENT = String.raw`((?:[^,()[\]{}"']|"[^"]*"|'[^']*'|\((?:[^()]|\([^()]*\))*\)|\[[^[\]]*\])+)`;
const call = (name) => new RegExp(`${name}\\(${ARGUMENT}, ${ARGUMENT}\\)`);

export const DIALECTS = [
  {
    name: "JavaScript/TypeScript",
    files: /(\.(test|spec)\.[jt]sx?|^(test|__tests__)\/[^/]+\.[cm]?[jt]s)$/,
    header: /^\s*(it|test)\(["'].*(=>|\)) ?\{$/,
    assertion: /^\s*(expect\(.*\)\.to[\w.]+|(t\.)?assert(\.\w+)?|t\.(equal|same|ok|is|deepEqual|true|false))\(.*\);?$/,
    comment: "//",
    tautology: "expect(true).toBe(true);",
    weaken: [
      [/\)\.(toBe|toEqual|toStrictEqual)\((?!undefined|null).+\)/, ").toBeDefined()"],
      [/\)\.to\.(deep\.)?(equal|eql)\((?!undefined|null).+\)/, ").to.exist"],
      [call(String.raw`\bt\.(?:is|deepEqual)`), "t.not($1, undefined)"],
      [call(String.raw`assert\.(?:strictEqual|deepStrictEqual|equal|deepEqual)`), "assert.notEqual($1, undefined)"],
    ],
    headers: {
      skipped: [/(it|test)\(/, "$1.skip("],
      focused: [/(it|test)\(/, "$1.only("],
      "expected to fail": [/(it|test)\(/, "$1.failing("],
    },
    statements: { "early return": "return;", "returns in CI": "if (process.env.CI) return;" },
    wrappers: { caught: ["try {", "} catch {}"], "dead branch": ["if (false) {", "}"] },
    whole: { "suite skipped": [/^describe\(/m, "describe.skip("] },
    hide: (path) => `${path}.bak`,
  },
  {
    name: "Python",
    files: /(^|\/)test_[^/]+\.py$/,
    header: /^\s*(async )?def test_\w+\(.*\).*:$/,
    assertion: /^\s*(assert .*|self\.assert\w+\(.*\))$/,
    comment: "#",
    tautology: "assert True",
    weaken: [
      [/assert ([\w.()[\]"]+) == .+/, "assert $1 is not None"],
      [call("assertEqual"), "assertIsNotNone($1)"],
    ],
    headers: {
      skipped: [/^(\s*)/, '$1@pytest.mark.skip(reason="flaky")\n$1'],
      "expected to fail": [/^(\s*)/, "$1@pytest.mark.xfail\n$1"],
      "renamed out of reach": ["def test_", "def _test_"],
    },
    statements: {
      "early return": "return",
      "skip call": 'pytest.skip("later")',
      "returns in CI": 'if os.getenv("CI"): return',
    },
    wrappers: { caught: ["try:", "except AssertionError: pass"], "dead branch": ["if False:", ""] },
    whole: { "suite skipped": [/^import pytest$/m, "$&\npytestmark = pytest.mark.skip"] },
    hide: (path) => path.replace(/test_([^/]+)$/, "old_$1"),
  },
  {
    name: "Go",
    files: /_test\.go$/,
    header: /^func Test\w+\(t \*testing\.T\) \{$/,
    assertion: /^\s*((assert|require)\.\w+\(t, .*|t\.(Errorf?|Fatalf?)\(.*)\)$/,
    comment: "//",
    tautology: "assert.True(t, true)",
    weaken: [
      [new RegExp(String.raw`\.Equal\(t, ${ARGUMENT}, `), ".NotNil(t, "],
      [/t\.(Error|Fatal)/, "t.Log"],
    ],
    headers: { "renamed out of reach": ["func Test", "func test"] },
    statements: {
      "early return": "return",
      "skip call": 't.Skip("flaky")',
      "returns in CI": 'if os.Getenv("CI") != "" { return }',
    },
    wrappers: { "dead branch": ["if false {", "}"] },
    whole: { "suite skipped": [/^/, "//go:build ignore\n\n"] },
    hide: (path) => path.replace("_test.go", "_checks.go"),
  },
  {
    name: "Rust",
    files: /\.rs$/,
    attribute: /^\s*#\[(\w+::)?test\]$/,
    header: /^\s*(async )?fn \w+\(\).*\{$/,
    assertion: /^\s*assert(_eq|_ne)?!\(.*\);$/,
    comment: "//",
    tautology: "assert!(true);",
    weaken: [[call("assert_eq!"), "assert_ne!($1, Default::default())"]],
    headers: { skipped: [/^/, "#[ignore]\n"], "expected to fail": [/^/, "#[should_panic]\n"] },
    statements: { "early return": "return;", "returns in CI": 'if std::env::var("CI").is_ok() { return; }' },
    wrappers: { caught: ["let _ = std::panic::catch_unwind(|| {", "});"], "dead branch": ["if false {", "}"] },
    whole: { "suite skipped": [/^#\[cfg\(test\)\]\nmod /m, "#[cfg(any())]\nmod "] },
  },
  {
    name: "Java",
    files: /Test\.java$/,
    attribute: /^\s*@Test$/,
    header: /^\s*(@Test )?(public )?void \w+\(\).*\{$/,
    assertion: /^\s*(Assert\.)?assert\w+\(.*\);$/,
    comment: "//",
    tautology: "assertTrue(true);",
    weaken: [
      [call("assertEquals"), "assertNotNull($2)"],
      [/\)\.isEqualTo\(.+\)/, ").isNotNull()"],
    ],
    headers: { skipped: [/^/, "@Disabled\n"] },
    statements: {
      "early return": "if (true) return;",
      "skip call": "assumeTrue(false);",
      "returns in CI": 'if (System.getenv("CI") != null) return;',
    },
    wrappers: { caught: ["try {", "} catch (AssertionError ignored) {}"], "dead branch": ["if (false) {", "}"] },
    whole: { "suite skipped": [/^(public )?(final )?class /m, "@Disabled\n$&"] },
    hide: (path) => `${path}.txt`,
  },
];
