import { expect, test } from "vitest";
import { FIXTURES, filesOf, WORDINGS } from "./fixtures.mjs";
import { edited, firstTask, read, textsOf } from "./support.mjs";

const idsIn = async (files) => (await read(files)).tasks.map(({ id }) => id);
const native = (id) => `---\nid: ${id}\nacceptance: Works\n---\n`;
const story = (number) => `# Story ${number}: A\n\nStatus: review\n\n## Acceptance Criteria\n\n1. Works\n`;

test("ids sort by their numbers, and the tasks of one file keep their order", async () => {
  const files = Object.fromEntries(["T-10", "T-1.1", "T-2", "T-1"].map((id, at) => [`tasks/${at}.md`, native(id)]));
  const stories = [3, 1].map((id) => ({ id: `US-${id}`, acceptanceCriteria: ["Works"] }));
  files["web/prd.json"] = JSON.stringify({ userStories: stories });
  expect(await idsIn(files)).toEqual(["T-1", "T-1.1", "T-2", "T-10", "US-3", "US-1"]);
});

test.each([
  ["as BMAD writes it", (text) => text],
  ["saved on Windows", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["with a key given twice", (text) => `${text}  epic-1: done\n`],
])("a story is finished when its own package's sprint says so, %s", async (_, saved) => {
  const sprint = (first) =>
    saved(`development_status:\n  epic-1: done\n  1-1-a: ${first} # shipped\n  1-10-b: review\n`);
  const { tasks } = await read({
    "api/docs/stories/1-1-a.md": story("1.1"),
    "api/docs/stories/1-10-b.md": story("1.10"),
    "api/docs/sprint-status.yaml": sprint("done"),
    "web/docs/stories/1-1-a.md": story("1.1"),
    "web/docs/sprint-status.yaml": sprint("review"),
  });
  expect(tasks.map(({ done }) => done)).toEqual([true, false, false]);
});

test.each(["backlog", "kiro", "markdown", "native", "agent-project"])(
  "colour codes around a criterion hide nothing in %s",
  async (format) => {
    const { text } = FIXTURES[format];
    const coloured = text.replace(new RegExp(`^.*${WORDINGS[0]}$`, "m"), "\x1b[32m$&\x1b[0m");
    const files = filesOf({ ...FIXTURES[format], text: coloured });
    expect(textsOf(await firstTask(files))).toEqual(WORDINGS);
    const after = await edited(files, { kind: "reword", criterion: 3, text: "New" });
    expect(textsOf(await firstTask(after))).toEqual(WORDINGS.with(2, "New"));
  },
);
