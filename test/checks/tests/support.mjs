import { expect, test } from "vitest";
import { verdict } from "./diff.mjs";

/** Declares a test for each `[name, verdict, old text, new text, ...more pairs]` edit of one file. */
export function testEdits(path, text, edits, others = {}) {
  test.each(edits)(`${path}: %s`, async (_name, expected, ...replacements) => {
    let edited = text;
    for (let index = 0; index < replacements.length; index += 2) {
      const next = edited.replace(replacements[index], replacements[index + 1]);
      expect(next).not.toBe(edited);
      edited = next;
    }
    expect(await verdict({ ...others, [path]: text }, { [path]: edited })).toBe(expected);
  });
}
