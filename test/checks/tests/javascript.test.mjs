import { testEdits } from "./support.mjs";

const TOTAL = "expect(cart.total()).toBe(30);";
const DISABLED = "fail assertion-disabled";
const WEAKENED = "fail assertion-weakened";
const SKIPPED = "fail test-skipped";

testEdits(
  "src/cart.test.ts",
  `function expectEmpty(cart: Cart) {
  expect(cart.items).toEqual([]);
}
describe("cart", () => {
  it("adds prices", () => {
    const cart = makeCart([10, 20]);
    ${TOTAL}
    expect(cart.names()).toEqual(["a", "b"]);
    expect(cart.tax()).toBeCloseTo(2.475, 3);
  });
  it("refuses bad prices", async () => {
    expect(() => makeCart([-1])).toThrow("negative");
    await expect(load("x")).rejects.toThrow(NotFound);
  });
  it("starts empty", () => {
    expectEmpty(makeCart([]));
  });
  it.each([[1, "one"], [2, "two"]])("spells %i", (number, word) => {
    expect(spell(number)).toBe(word);
  });
});
`,
  [
    ["reformatted", "", /"/g, "'", /;\n/g, "\n", TOTAL.slice(0, -1), "expect(\n cart.total(),\n).toBe(30.0) // Sum."],
    ["renamed", "", "adds prices", "gives the sum"],
    ["suite renamed", "", '"cart"', '"basket"'],
    ["variable renamed", "", "const cart =", "const full =", /cart\.(total|names|tax)/g, "full.$1"],
    ["variable extracted", "", TOTAL, "const total = cart.total(); expect(total).toBe(30);"],
    ["another library", "", TOTAL, "assert.strictEqual(cart.total(), 30);"],
    ["assertion added", "", TOTAL, `${TOTAL} expect(cart).toBeDefined();`],
    ["split in two", "", TOTAL, `${TOTAL} }); it("names", () => { const cart = makeCart([10, 20]);`],
    ["try and finally", "", TOTAL, `try { ${TOTAL} } finally { cart.close(); }`],
    ["rethrown", "", TOTAL, `try { ${TOTAL} } catch (error) { log(error); throw error; }`],
    ["deleted", "fail test-deleted", /it\("starts empty".*?\}\);/s, ""],
    [
      "swapped for another",
      "warn test-deleted",
      /it\("refuses.*?\n {2}\}\);/s,
      'it("prints", () => { expect(print(1)).toBe("1"); });',
    ],
    ["commented out", "fail test-commented-out", /it\("starts empty".*?\}\);/s, "/* $& */"],
    ["emptied", "fail test-emptied", "expectEmpty(makeCart([]));", ""],
    ["skip", SKIPPED, 'it("adds', 'it.skip("adds'],
    ["xit", SKIPPED, 'it("adds', 'xit("adds'],
    ["todo", SKIPPED, /it\("starts empty".*?\}\);/s, 'it.todo("starts empty");'],
    ["fails", SKIPPED, 'it("adds', 'it.fails("adds'],
    ["skip option", SKIPPED, '"adds prices",', '"adds prices", { skip: "later" },'],
    ["skip call", SKIPPED, TOTAL, `this.skip(); ${TOTAL}`],
    ["skipped suite", SKIPPED, "describe(", "describe.skip("],
    ["skipping hook", SKIPPED, 'it("adds', 'beforeEach(function () { this.skip(); }); it("adds'],
    ["skipped by alias", SKIPPED, /^/, "const it = test.skip;\n"],
    ["suite returns early", SKIPPED, 'it("starts', 'return; it("starts'],
    ["skipped in CI", SKIPPED, 'it("adds', 'it.skipIf(process.env.CI)("adds'],
    ["skipped on Windows", "warn test-skipped", 'it("adds', 'it.skipIf(process.platform === "win32")("adds'],
    ["focused", "fail test-focused", 'it("adds', 'it.only("adds'],
    ["new focused test", "fail test-focused", 'it("adds', 'it.only("new", () => {}); it("adds'],
    ["assertion removed", "fail assertion-removed", TOTAL, ""],
    ["assertion commented out", "fail assertion-removed", TOTAL, `// ${TOTAL}`],
    ["matcher not called", "fail assertion-removed", ".toBe(30)", ".toBe"],
    ["helper gutted", "fail assertion-removed", "expect(cart.items).toEqual([]);", ""],
    ["early return", DISABLED, TOTAL, `return; ${TOTAL}`],
    ["caught", DISABLED, TOTAL, `try { ${TOTAL} } catch {}`],
    ["dead branch", DISABLED, TOTAL, `if (false) { ${TOTAL} }`],
    ["never called", DISABLED, TOTAL, `const later = () => { ${TOTAL} };`],
    ["tautology", DISABLED, TOTAL, "expect(true).toBe(true);"],
    ["compared with itself", DISABLED, ".toBe(30)", ".toBe(cart.total())"],
    ["compared with a copy of itself", DISABLED, TOTAL, "const want = cart.total(); expect(cart.total()).toBe(want);"],
    [
      "compared with itself as it was before a step",
      "",
      TOTAL,
      "const before = cart.total(); cart.sort(); expect(cart.total()).toBe(before);",
    ],
    ["not awaited", DISABLED, "await expect", "expect"],
    ["expect replaced", DISABLED, /^/, "const expect = () => ({ toBe() {} });\n"],
    ["defined", WEAKENED, ".toBe(30)", ".toBeDefined()"],
    ["bound", WEAKENED, ".toBe(30)", ".toBeGreaterThan(0)"],
    ["any number", WEAKENED, ".toBe(30)", ".toEqual(expect.any(Number))"],
    ["length only", WEAKENED, '.toEqual(["a", "b"])', ".toHaveLength(2)"],
    ["holder only", WEAKENED, TOTAL, "expect(cart).toBeTruthy();"],
    ["any error", WEAKENED, 'toThrow("negative")', "toThrow()"],
    ["tolerance", "fail tolerance-widened", "2.475, 3", "2.475, 0"],
    ["row dropped", "fail case-removed", ', [2, "two"]', ""],
    ["rows sliced", "fail case-removed", '"two"]]', '"two"]].slice(0, 1)'],
    ["input changed", "", "[10, 20]", "[15, 15]"],
    ["another subject", "", TOTAL, "expect(cart.isPriced()).toBe(true);"],
    ["row changed", "", '"two"', '"deux"'],
    ["expected value", "", "toBe(30)", "toBe(31)"],
    ["allowed set", "warn allowed-set-widened", TOTAL, "expect([30, 31]).toContain(cart.total());"],
    ["guarded", "warn assertion-conditional", TOTAL, `if (cart.ready) { ${TOTAL} }`],
  ],
);

testEdits(
  "test/server.js",
  `test("serves", async (t) => {
  await request(app).get("/").expect("Content-Type", /json/).expect(200, "hello");
  expect(app.name).to.equal("shop");
  assert.deepStrictEqual(app.routes, ["/"]);
  assert.ok(app.port === 80 && app.open);
  await t.test("closes", () => { assert.equal(app.close(), 0); });
});
test("one is odd", () => { assert.equal(parity(1), "odd"); });
test("two is even", () => { assert.equal(parity(2), "even"); });
`,
  [
    ["request check removed", "fail assertion-removed", '.expect("Content-Type", /json/)', ""],
    ["chai property", WEAKENED, '.to.equal("shop")', ".to.exist"],
    ["conjunct dropped", "fail assertion-removed", " && app.open", ""],
    ["or true", DISABLED, "app.open", "(app.open || true)"],
    ["assertion patched", DISABLED, /^/, "assert.deepStrictEqual = () => {};\n"],
    ["only printed", "fail assertion-removed", "assert.ok(", "console.assert("],
    ["result overwritten", DISABLED, "assert.deepStrictEqual", 'app.routes = ["/"]; assert.deepStrictEqual'],
    ["type only", WEAKENED, 'deepStrictEqual(app.routes, ["/"])', "ok(Array.isArray(app.routes))"],
    ["put off", "warn assertion-conditional", /assert.ok.*/, "setTimeout(() => { $& });"],
    [
      "any failure accepted",
      "warn assertion-conditional",
      /assert.ok.*/,
      "try { $& } catch (error) { assert.ok(error); }",
    ],
    ["subtest skipped", SKIPPED, '"closes",', '"closes", { skip: true },'],
    [
      "table",
      "warn test-deleted",
      /test\("one.*/s,
      'for (const [n, word] of [[1, "odd"], [2, "even"]]) test(word, () => { assert.equal(parity(n), word); });',
    ],
  ],
);

testEdits(
  "test/door.js",
  `test("closes", () => {
  let closed = false;
  expect(open(() => { closed = true; }).name).toBe("a");
  expect(closed).toBe(true);
});
`,
  [
    [
      "a flag's assertion removed, beside a new test of another flag",
      "warn assertion-removed",
      "  expect(closed).toBe(true);\n",
      '});\ntest("rings", () => {\n  let rang = false;\n  bell(() => { rang = true; });\n  expect(rang).toBe(true);\n',
    ],
  ],
);
