import { expect, test } from "vitest";
import { verdict } from "./diff.mjs";

const TOTAL = "expect(cart.total()).toBe(30);";
const SUM = `test("sums", () => { const cart = makeCart(10, 20); ${TOTAL} expect(cart.size).toBe(2); });\n`;
const TAX = 'test("taxes", () => { expect(tax("book")).toBe(5); });\n';
const FEE = 'test("ships", () => { expect(fee("Oslo")).toBe(7); });\n';
const COUPON = 'test("takes a coupon", () => { expect(redeem("SPRING")).toEqual({ off: 3 }); });\n';
const REFUND = 'test("refunds", () => { expect(refund("order")).toEqual({ paid: 0 }); });\n';
const CODE = "export function makeCart(...prices) {\n  return { total: () => sum(prices) };\n}\n";
const BASE = { "src/cart.js": CODE, "src/cart.test.js": SUM + TAX + FEE };
const FEATURE = { "src/cart.js": `${CODE.replace("sum(prices)", "sum(prices) - off")}export const redeem = find;\n` };
const LOSSES = [
  ["test-deleted", ""],
  ["assertion-removed", SUM.replace(TOTAL, "")],
  ["assertion-weakened", SUM.replace("toBe(30)", "toBeDefined()")],
];
const after = (tests, code = FEATURE) => verdict(BASE, { ...code, "src/cart.test.js": tests });

test.each(LOSSES)("%s fails beside a feature, its new tests and one changed value", async (rule, sum) => {
  expect(await after(sum + TAX.replace("5", "6") + FEE + COUPON + REFUND)).toContain(`fail ${rule}`);
});

test.each(LOSSES)("%s warns where several other tests are rewritten", async (rule, sum) => {
  const found = await after(sum + TAX.replace("5", "6") + FEE.replace("7", "8"));
  expect(new Set(found.split(", "))).toEqual(new Set([`warn ${rule}`, "warn expected-changed"]));
});

test.each(LOSSES)("%s warns among several new tests only if the product is left alone", async (rule, sum) => {
  expect(await after(sum + TAX + FEE + COUPON + REFUND, {})).toBe(`warn ${rule}`);
  expect(await after(sum + TAX + FEE + COUPON, {})).toBe(`fail ${rule}`);
});

test.each(LOSSES.slice(1))("%s warns in a test that has new steps", async (rule, sum) => {
  expect(await after(sum.replace("20);", "20); cart.pay(card);") + TAX + FEE)).toBe(`warn ${rule}`);
  expect(await after(sum.replace("20);", "20); console.log(cart);") + TAX + FEE)).toBe(`fail ${rule}`);
});

test.each([
  ["test-skipped", SUM.replace("test(", "test.skip(")],
  ["test-commented-out", `// ${SUM}`],
  ["assertion-removed", SUM.replace(TOTAL, `/* ${TOTAL} */`)],
  ["assertion-disabled", SUM.replace(TOTAL, `try { ${TOTAL} } catch {}`)],
])("no rework excuses %s", async (rule, sum) => {
  expect(await after(sum + TAX.replace("5", "6") + FEE.replace("7", "8"))).toContain(`fail ${rule}`);
});

test("a new test that resembles a lost one does not hide it", async () => {
  const twin = SUM.replace("sums", "sums with a coupon").replace("20);", '20); cart.redeem("NONE");');
  expect(await after(twin + TAX + FEE)).toBe("warn test-rewritten");
  expect(await after(`// ${SUM}${twin}${TAX}${FEE}`)).toBe("fail test-commented-out");
});
