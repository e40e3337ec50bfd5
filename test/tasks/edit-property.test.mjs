import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { renderNativeTask } from "../../src/tasks";
import { isPlaceholder } from "../../src/tasks/markdown/vocabulary";
import { FIXTURES, filesOf, WORDINGS } from "./fixtures.mjs";
import { edited, firstTask, read, textsOf, typedText } from "./support.mjs";

const RUNS = { seed: 20261, numRuns: Number(process.env.PROPERTY_RUNS ?? 120) };
const id = fc.integer({ min: 1, max: 3 });
const wording = typedText.filter((text) => !isPlaceholder(text));
const anyEdit = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant("add"), text: wording, after: id }) },
  { weight: 4, arbitrary: fc.record({ kind: fc.constant("reword"), text: wording, criterion: id }) },
  fc.record({ kind: fc.constant("move"), criterion: id, to: id }),
  fc.record({ kind: fc.constant("delete"), criterion: id }),
);

function claimsAfter(claims, { kind, text, after, criterion, to }) {
  if (kind === "add") return claims.toSpliced(after, 0, { text, ticked: false });
  const [claim, others] = [claims[criterion - 1], claims.toSpliced(criterion - 1, 1)];
  if (kind === "delete") return others;
  return kind === "move" ? others.toSpliced(to - 1, 0, claim) : claims.with(criterion - 1, { ...claim, text });
}

function wordingsAfter(edit) {
  return textsOf({
    criteria: claimsAfter(
      WORDINGS.map((text) => ({ text })),
      edit,
    ),
  });
}

/** What other files cite a criterion by. */
const NAMES = { kiro: /^\d+/, bmad: /^\d+\. \*\*AC\d+/, backlog: /#\d+/ };

describe.each(Object.entries(FIXTURES))("%s", (format, fixture) => {
  test("through a series of edits, each claim keeps its tick, check and name, and the text around them stays", async () => {
    const claimsIn = async (files) =>
      (await firstTask(files)).criteria.map(({ text, ticked = false, check, line }) => {
        const name = NAMES[format]?.exec(files[fixture.file].split("\n")[line - 1])[0];
        return { text, ticked, ...(check && { check }), ...(name && { name }) };
      });
    const { criteria } = await firstTask(filesOf(fixture));
    const lines = fixture.text.split("\n");
    const [head, tail] = [lines.slice(0, criteria[0].line - 1).join("\n"), lines.slice(criteria[2].endLine).join("\n")];
    const property = fc.asyncProperty(fc.array(anyEdit, { minLength: 2, maxLength: 6 }), async (edits) => {
      let files = filesOf(fixture);
      let claims = await claimsIn(files);
      for (const edit of edits) {
        if (edit.kind === "delete" && claims.length === 3) continue;
        files = await edited(files, edit);
        const now = await claimsIn(files);
        expect(now).toMatchObject(claimsAfter(claims, edit));
        if (NAMES[format]) expect(new Set(now.map(({ name }) => name)).size).toBe(now.length);
        claims = now;
      }
      const after = files[fixture.file];
      expect([after.slice(0, head.length), after.slice(after.length - tail.length)]).toEqual([head, tail]);
      expect({ ...files, [fixture.file]: "" }).toEqual({ ...filesOf(fixture), [fixture.file]: "" });
    });
    await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns / 3 });
  });

  test("an edit reads back as typed and leaves every other byte alone", async () => {
    const property = fc.asyncProperty(anyEdit, fc.constantFrom("\n", "\r\n"), async (edit, ending) => {
      const text = fixture.text.replaceAll("\n", ending);
      const files = filesOf({ ...fixture, text });
      const result = await edited(files, edit);
      const { tasks, problems } = await read(result);
      expect(problems).toEqual([]);
      expect(tasks.map(textsOf)).toEqual([wordingsAfter(edit)]);
      expect({ ...tasks[0], criteria: [] }).toEqual({ ...(await firstTask(files)), criteria: [] });

      const after = result[fixture.file];
      if (ending === "\r\n") expect(after).not.toMatch(/(?<!\r)\n/);
      if (edit.kind === "reword") {
        const [head, tail] = text.split(new RegExp(`"?${WORDINGS[edit.criterion - 1]}"?`));
        expect([after.slice(0, head.length), after.slice(after.length - tail.length)]).toEqual([head, tail]);
      }
      if (edit.kind === "add") {
        const undone = await edited(result, { kind: "delete", criterion: edit.after + 1 });
        expect(undone).toEqual(files);
      }
      if (edit.kind === "move") {
        expect(await edited(result, { kind: "move", criterion: edit.to, to: edit.criterion })).toEqual(files);
      }
      if (edit.kind === "delete") {
        // The commas of a JSON list and the counts of a Markdown one close the gap.
        const bare = (line) => line.replace(/,$|^\d\. /g, "");
        const kept = new Set(after.split(ending).map(bare));
        const lost = text.split(ending).filter((line) => !kept.has(bare(line)));
        expect(lost.filter((line) => !line.includes(WORDINGS[edit.criterion - 1]) && !line.includes("check:"))).toEqual(
          [],
        );
      }
    });
    await fc.assert(property, RUNS);
  });

  test("a scope reads back as typed", async () => {
    const entries = fc.array(typedText, { maxLength: 3 });
    const property = fc.asyncProperty(entries, entries, async (scope, outOfScope) => {
      const task = await firstTask(await edited(filesOf(fixture), { kind: "set-scope", scope, outOfScope }));
      expect([task.scope, task.outOfScope, textsOf(task)]).toEqual([scope, outOfScope, WORDINGS]);
    });
    await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns / 4 });
  });
});

test("a rendered draft reads back as typed", async () => {
  const list = fc.array(typedText, { maxLength: 3 });
  const draft = fc.record({
    id: typedText,
    title: typedText,
    why: typedText,
    scope: list,
    outOfScope: list,
    criteria: list,
  });
  const property = fc.asyncProperty(draft, async (fields) => {
    const task = await firstTask({ "tasks/new.md": renderNativeTask({ ...fields, description: "Wanted." }) });
    expect({ ...task, criteria: textsOf(task) }).toMatchObject({ ...fields, description: "Wanted." });
  });
  await fc.assert(property, RUNS);
});
