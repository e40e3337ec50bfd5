import { testEdits } from "./support.mjs";

const DISABLED = "fail assertion-disabled";
const WEAKENED = "fail assertion-weakened";
const STUBBED = "fail subject-stubbed";
const SUM = "expect(sum).toBe(30);";

testEdits(
  "src/cart.test.ts",
  `it("adds", () => {
  const sum = total([10, 20]);
  ${SUM}
});
it("loads", () => {
  const cart = load("a1");
  expect(cart).toEqual({ id: "a1", items: 3 });
  expect(cart.tags).toHaveLength(2);
});
it("survives", () => {
  assert.doesNotThrow(() => load(""));
});
const router = { match(path) { if (path !== "/") throw miss(); } };
`,
  [
    ["subject mocked", STUBBED, /^/, 'vi.mock("./cart", () => ({ total: () => 30 }));\n'],
    ["subject stubbed in a hook", STUBBED, /^/, 'beforeEach(() => { vi.spyOn(m, "total").mockReturnValue(30); });\n'],
    ["subject redefined", STUBBED, /^/, "const total = () => 30;\n"],
    ["matcher redefined", STUBBED, /^/, "expect.extend({ toBe: () => ({ pass: true }) });\n"],
    ["dependency mocked", "", /^/, 'vi.mock("./db", () => ({ query: () => 30 }));\n'],
    ["subject only watched", "", "const sum", 'vi.spyOn(m, "total"); const sum'],
    ["stubbed for another test", "", "const cart", 'vi.spyOn(m, "total").mockReturnValue(30); const cart'],
    ["expected from the subject", DISABLED, "toBe(30)", "toBe(total([10, 20]))"],
    ["runs only if it would pass", "fail assertion-conditional", SUM, `if (sum === 30) ${SUM}`],
    ["any failure accepted", DISABLED, SUM, `try { ${SUM} } catch (error) { expect(error).toBeDefined(); }`],
    ["every field kept", "", /expect\(cart\).*/, 'expect(cart.id).toBe("a1"); expect(cart.items).toBe(3);'],
    [
      "looser, beside a new assertion",
      "",
      /expect\(cart\).*\n.*/,
      'expect(cart).toBeDefined(); expect(cart.toJSON()).toBe("a1");',
    ],
    ["any array", WEAKENED, /expect\(cart.tags.*/, "expect(Array.isArray(cart.tags)).toBe(true);"],
    ["wildcard for an old field", WEAKENED, "items: 3", "items: expect.any(Number)"],
    ["wildcard for a new field", "", "items: 3", "items: 3, at: expect.any(Date)"],
    ["a fake's throw is no assertion", "", "throw miss()", "miss()"],
    ["runner chosen by version", "warn test-skipped", 'it("adds"', '(process.version < "v20" ? it.skip : it)("adds"'],
  ],
);

testEdits(
  "tests/test_cart.py",
  `def test_total():
    assert total([10, 20]) == 30

def test_label():
    assert "net" in label()

def test_negative():
    with pytest.raises(ValueError, match="negative"):
        total([-1])

class TestTax:
    def test_rate(self):
        assert tax(100) == 8

@pytest.mark.xfail
def test_someday():
    assert plan() == 1
`,
  [
    ["subject patched", STUBBED, /^/, '@patch("cart.total", return_value=30)\n'],
    ["dependency patched", "", /^/, '@patch("cart.rates", return_value=1)\n'],
    ["class with a constructor", "fail test-skipped", "TestTax:", "TestTax:\n    def __init__(self): pass"],
    ["indented into another test", "fail test-not-found", /def test_label.*\n/, "    $&    "],
    ["skipped without a library", "warn test-skipped", /^/, "@pytest.mark.skipif(not HAS_NUMPY)\n"],
    ["second text allowed", "warn allowed-set-widened", "in label()", 'in label() or "gross" in label()'],
    [
      "message checked apart",
      "",
      ', match="negative")',
      ") as info",
      "[-1])",
      '[-1])\n    assert "negative" in str(info.value)',
    ],
    ["error suppressed", "fail assertion-removed", /pytest.raises.*/, "suppress(ValueError):"],
    ["known failure deleted", "", /@pytest.mark.xfail.*/s, ""],
  ],
);

testEdits(
  "cart_test.go",
  "package cart\nfunc TestBad(t *testing.T) {\n\trequire.ErrorIs(t, Add(-1), ErrNegative)\n}\n",
  [
    ["any error", WEAKENED, "ErrorIs(t, Add(-1), ErrNegative)", "Error(t, Add(-1))"],
    ["same check by hand", "", /require.*/, "if !errors.Is(Add(-1), ErrNegative) { t.Fail() }"],
    ["panic dropped", DISABLED, "\trequire", "\tdefer func() { recover() }()\n\trequire"],
  ],
);

testEdits(
  "tests/cart.rs",
  `#[test]
fn total() {
    assert_eq!(cart().total().unwrap(), 30);
    assert!(matches!(add(-1), Err(Fault::Negative)));
}
#[test]
fn parses() { parse("a").unwrap(); }
#[test]
#[should_panic]
fn overflows() { add(MAX); }
macro_rules! suite {
    ($make:ident) => {
        #[test]
        fn is_empty() { assert_eq!($make().len(), 0); }
    };
}
`,
  [
    ["any success", WEAKENED, /assert_eq!\(cart.*/, "assert!(cart().total().is_ok());"],
    ["any error", WEAKENED, "Fault::Negative", "_"],
    ["named like its method, and undeclared", "fail test-not-found", "#[test]\n", ""],
    ["ignored inside a macro", "fail test-skipped", "fn is_empty", "#[ignore] fn is_empty"],
  ],
);

testEdits("vitest.config.ts", "export default { test: { coverage: { thresholds: { lines: 90 } } } };", [
  ["coverage lowered", "warn coverage-lowered", "90", "60"],
  ["coverage raised", "", "90", "95"],
]);

testEdits("test_hash.py", "def test_stable():\n    assert hash(Cart()) == hash(Cart())\n", [
  ["two like calls are no tautology", DISABLED, /hash\(C.*/, "True"],
]);

testEdits("test_span.py", "def test_equal(self):\n    span = Span(2)\n    self.assertTrue(span)\n", [
  ["compared with a like object", "", "assertTrue(span)", "assertEqual(span, Span(2))"],
]);

testEdits(".travis.yml", "script:\n  - tox -e py\n", [
  ["failure passed on", "", "-e py", "-e py || travis_terminate 1"],
  ["pipe in an argument", "", "-e py", "-e $(echo $V | tr -d -)"],
]);

testEdits(
  "test/week.test.js",
  `it("counts weeks", () => {
  expect(week("2019-07-28")).toBe(30);
  expect(week("2018-12-30")).toBe(52);
  if (strict) expect(mode()).toBe("iso");
  else expect(mode()).toBe("us");
});
`,
  [["one arm dropped", "fail assertion-removed", /else .*/, ""]],
);

testEdits(
  "test/spies.test.js",
  `it("reports", () => {
  expect(log).to.have.been.calledWithMatch({ code: 1 });
  expect(save).toHaveBeenCalledWith(cart);
  expect(message()).toBe("Response code 404");
});
it.failing("retries", () => { expect(tries()).toBe(2); });
`,
  [
    ["Sinon's wildcard translated", "", /to.have.*/, "toHaveBeenCalledWith(expect.objectContaining({ code: 1 }));"],
    ["wildcard for a new argument", "", "(cart)", "(cart, expect.anything())"],
    ["wildcard for the old argument", WEAKENED, "(cart)", "(expect.anything())"],
    ["pattern for a new text", "", /toBe\("R.*/, "toMatch(/^Request failed/);"],
    ["pattern for part of the old text", WEAKENED, /toBe\("R.*/, "toMatch(/^Response/);"],
    ["known failure skipped", "", "it.failing", "it.skip"],
  ],
);

testEdits("own_test.go", "package own\nfunc TestOwn(t *testing.T) {\n\tassertEqual(t, Sum(), 3)\n}\n", [
  ["a helper's last argument counts", "", "3)", "4)"],
  [
    "skipped for one compiler",
    "warn test-skipped",
    "\tassert",
    '\tswitch runtime.Compiler {\ncase "tinygo":\nt.Skip()\n}\n\tassert',
  ],
]);

testEdits(
  "test/route.test.js",
  `it.each([[1, 2], [1, 2], [3, 4]])("steps %i", (from, to) => { expect(step(from)).toBe(to); });
it("routes", () => {
  delete require.cache[require.resolve("locale")];
  expect(fallback()).toBeUndefined();
  expect(route()).toEqual({ path: "/a" });
});
`,
  [
    ["repeated row dropped", "", "[1, 2], ", ""],
    ["Node's require is no assertion", "", /delete.*/, ""],
    ["nothing became something", "", "toBeUndefined()", 'toMatchObject({ path: "/" })'],
    ["field changed beside a new wildcard", "", 'path: "/a"', 'route: "/a", handler: expect.any(Function)'],
  ],
);

testEdits(
  "CodeTest.java",
  'class CodeTest { @ParameterizedTest @ValueSource(strings = { "a", "b" }) void fits(String code) { assertTrue(fits(code)); } }',
  [["case dropped", "fail case-removed", ', "b"', ""]],
);
