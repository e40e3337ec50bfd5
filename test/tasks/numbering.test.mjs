import { expect, test } from "vitest";
import { FIXTURES, filesOf, WORDINGS } from "./fixtures.mjs";
import { edited, firstTask, textsOf } from "./support.mjs";

const PLAIN = "a.md";
const KIRO = ".kiro/specs/a/requirements.md";
const BACKLOG = "backlog/tasks/task-1 - A.md";
const section = (body) => `# A\n## Acceptance criteria\n${body}`;
const add = (after) => ({ kind: "add", text: "New", after });
const down = (criterion) => ({ kind: "move", criterion, to: criterion + 1 });
const remove = (criterion) => ({ kind: "delete", criterion });

test.each([
  ["a count makes room", PLAIN, "1. A\n2. B\n3. C\n", add(1), "1. A\n2. New\n3. B\n4. C\n"],
  ["a count closes the gap", PLAIN, "1. A\n2. B\n3. C\n", remove(1), "1. B\n2. C\n"],
  ["a wider count takes its lines along", PLAIN, "8. A\n9. B\n   - b\n", add(1), "8. A\n9. New\n10. B\n    - b\n"],
  ["counts of two widths swap", PLAIN, "9. A\n   - a\n10. B\n", down(1), "9. B\n10. A\n    - a\n"],
  ["a list of ones stays one", PLAIN, "1. A\n1. B\n", add(1), "1. A\n1. New\n1. B\n"],
  ["the next list keeps its count", PLAIN, "1. A\n### X\n2. B\n", add(1), "1. A\n2. New\n### X\n2. B\n"],
  ["Kiro's numbers are cited", KIRO, "1. A\n2. B\n3. C\n4. D\n", add(1), "1. A\n5. New\n2. B\n3. C\n4. D\n"],
  ["Kiro's numbers move along", KIRO, "1. A\n2. B\n3. C\n", down(2), "1. A\n3. C\n2. B\n"],
  ["Kiro's numbers outlast a deletion", KIRO, "1. A\n2. B\n3. C\n", remove(2), "1. A\n3. C\n"],
  [
    "Backlog.md's ids move along",
    BACKLOG,
    "- [x] #1 A\n- [ ] #4 B\n- [ ] #2 C\n",
    down(1),
    "- [ ] #4 B\n- [x] #1 A\n- [ ] #2 C\n",
  ],
  [
    "a row gets a free id",
    PLAIN,
    "| Id | Claim |\n|-|-|\n| AC-1 | A 7 |\n| AC-2 | B |\n",
    add(1),
    "| Id | Claim |\n|-|-|\n| AC-1 | A 7 |\n| AC-3 | New |\n| AC-2 | B |\n",
  ],
])("%s", async (_, file, before, edit, after) => {
  expect(await edited({ [file]: section(before) }, edit)).toEqual({ [file]: section(after) });
});

test("a new OpenSpec scenario has steps to fill in, which are no part of its wording until they are", async () => {
  const { file } = FIXTURES.openspec;
  const added = await edited(filesOf(FIXTURES.openspec), add(3));
  const files = await edited(added, { kind: "reword", criterion: 4, text: "Renewal" });
  expect(files[file]).toMatch(
    /#### Scenario: Renewal\n- \*\*WHEN\*\* <!--.*-->\n- \*\*THEN\*\* <!--.*-->\n\n## REMOVED/,
  );
  expect(textsOf(await firstTask(files))).toEqual([...WORDINGS, "Renewal"]);
  const filled = { ...files, [file]: files[file].replace(/<!--.*?-->/, "a loan is renewed") };
  expect(textsOf(await firstTask(filled))[3]).toBe("Renewal\n- **WHEN** a loan is renewed");
});
