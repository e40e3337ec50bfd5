import { expect, test } from "vitest";
import { findOwners } from "../../src/verifier/definitions";

test.each([
  ["a function", "export async function load(a) {\n  if (a) {\n    HERE;\n  }\n}", "load"],
  ["a function in a function", "function outer() {\n  function inner() {\n    HERE;\n  }\n}", "outer"],
  ["an arrow function", "export const add: Sum = (a, b) => {\n  HERE;\n};", "add"],
  ["a CommonJS export", "exports.sub = function (a) {\n  HERE;\n};", "sub"],
  ["a method", "class Cart {\n  total(items) {\n    for (const item of items) {\n      HERE;", "total"],
  ["parameters on several lines", "class Cart {\n  async pay(\n    card,\n  ): Promise<void> {\n    HERE;", "pay"],
  ["a constructor", "class Cart {\n  constructor(a) {\n    HERE;", "Cart"],
  ["a field after a method", "class Cart {\n  total() {\n  }\n  HERE = 1;", "Cart"],
  ["a callback", 'app.get("/", function (request) {\n  HERE;\n});', undefined],
  ["code after a function", "function one() {\n}\nHERE();", undefined],
  ["a comment", "function one() {\n  // HERE\n}", undefined],
  ["Python", "class Table:\n    def drop(\n        self,\n    ):\n\n        HERE", "drop"],
  ["a special method", "class Table:\n    def __delitem__(self, key):\n        HERE", "Table"],
  ["Go", "func (c *Cart) Total(n int) int {\n\tHERE\n}", "Total"],
  ["Rust", "impl Cart {\n    pub(crate) fn total(&self) -> u32 {\n        HERE", "total"],
  ["Java", "public class Cart {\n  public List<Item> items(int n) throws Gone {\n    HERE;", "items"],
  ["C#", "public class Cart\n{\n    public int Total()\n    {\n        HERE;", "Total"],
  ["Ruby", "module Shop\n  def self.total(n)\n    HERE", "total"],
  ["C", "static int total(int n) {\n  HERE;\n}", "total"],
])("the owner of a line in %s", (_, source, owner) => {
  const lines = source.split("\n");
  expect(findOwners(lines)[lines.findIndex((line) => line.includes("HERE"))]).toBe(owner);
});
