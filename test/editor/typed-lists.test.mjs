import fc from "fast-check";
import { expect, test } from "vitest";
import { joinEntries, splitEntries } from "../../src/editor/commands/typed-lists";
import { typedText } from "../tasks/support.mjs";

test.each([
  ['"Leave billing; it is frozen"; docs/**', ["Leave billing; it is frozen", "docs/**"]],
  ["src/**, test/** ；Leave it, please;;", ["src/**", "test/**", "Leave it, please"]],
  ['"Pay" stays; the "Buy" button', ['"Pay" stays', 'the "Buy" button']],
])("reads %s", (typed, entries) => {
  expect(splitEntries(typed)).toEqual(entries);
});

test("typing one more entry leaves the others as they were", () => {
  const property = fc.property(fc.array(typedText, { maxLength: 4 }), (entries) => {
    expect(splitEntries(`${joinEntries(entries)}; docs/**`)).toEqual([...entries, "docs/**"]);
  });
  fc.assert(property, { seed: 15, numRuns: 2000 });
});
