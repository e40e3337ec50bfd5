import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { followerBetween } from "../../src/reports/follow";
import { placesIn } from "../../src/reports/output-links";

const text = (letters) => `${[...letters].join("\n")}\n`;

describe("following cited lines", () => {
  test.each([
    ["past lines added above", "abc", "xyabc", [2, 2], [4, 4]],
    ["round lines added among them", "abcd", "abxcd", [2, 3], [2, 4]],
    ["to where they were moved", "abcdef", "cdefab", [1, 2], [5, 6]],
    ["nowhere if one was changed", "abc", "axc", [1, 3], undefined],
    ["never to a twin that was there all along", "abcdb", "acdb", [2, 2], undefined],
    ["nowhere if the file never had them", "ab", "ab", [5, 5], undefined],
  ])("goes %s", (_, before, after, [line, endLine], expected) => {
    const followed = followerBetween(text(before), text(after)).follow({ line, endLine });
    expect(followed && [followed.line, followed.endLine]).toEqual(expected);
  });

  test("takes no notice of indentation and line endings", () => {
    expect(followerBetween("a\nb\n", "if\r\n\ta\r\n\tb").follow({ line: 2, endLine: 2 })).toEqual({
      line: 3,
      endLine: 3,
    });
  });

  test("finds a line by its text in a file that was largely rewritten", () => {
    const numbered = (prefix) => Array.from({ length: 2000 }, (_, index) => `${prefix}${index}`);
    expect(
      followerBetween(text(numbered("a")), text([...numbered("b"), "a7"])).follow({ line: 8, endLine: 8 }).line,
    ).toBe(2001);
  });

  test("only ever lands on the cited text", () => {
    const lines = fc.array(fc.constantFrom(..."abcde"), { minLength: 1, maxLength: 12 });
    const property = fc.property(lines, lines, fc.nat(), (before, after, pick) => {
      const line = (pick % before.length) + 1;
      const followed = followerBetween(text(before), text(after)).follow({ line, endLine: line });
      return !followed || after[followed.line - 1] === before[line - 1];
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("shows a deleted line by the one that took its place", () => {
    expect(followerBetween(text("abcd"), text("xabd")).nearest(3)).toBe(4);
  });
});

describe("places in a command's output", () => {
  test.each([
    ["at format (file:///snapshot/src/a.js:7:10)", "src/a.js", 7],
    ["./src/a.rs:12:5: error", "src/a.rs", 12],
    ["src/a.ts(3,1): error TS2304", "src/a.ts", 3],
    ['  File "/snapshot/my app/a.py", line 40, in main', "my app/a.py", 40],
    ["[ERROR] /snapshot/src/A.java:[9,2] no symbol", "src/A.java", 9],
    ["at C:\\snapshot\\src\\a.js:2", "src/a.js", 2],
    ["FAIL テスト/請求.test.js:4", "テスト/請求.test.js", 4],
  ])("%s", (output, path, line) => {
    expect(placesIn(output)).toEqual([expect.objectContaining({ paths: expect.arrayContaining([path]), line })]);
  });

  test("none leads out of the repository, or from a dependency's file to one of the project's", () => {
    expect(placesIn("../../etc/a.conf:1 at 12:30:05")).toEqual([]);
    expect(placesIn("/snapshot/node_modules/x/src/index.js:1")[0].paths).not.toContain("src/index.js");
  });
});
