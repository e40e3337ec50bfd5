import fc from "fast-check";
import { expect, test } from "vitest";
import { lintTask, readRequest } from "../../src/tasks";
import { FIXTURES, filesOf } from "./fixtures.mjs";
import { read, typedText } from "./support.mjs";

const RUNS = { seed: 20262, numRuns: Number(process.env.PROPERTY_RUNS ?? 200) };
const scrap = fc.oneof(
  typedText,
  fc.string({ unit: "binary", maxLength: 6 }),
  fc.constantFrom("", "\r", "\n## ", "|-|\n"),
);
const damage = fc.array(fc.tuple(fc.nat(800), fc.nat(30), scrap), { minLength: 1, maxLength: 4 });

test.each(Object.entries(FIXTURES))(
  "a damaged %s file gives located tasks or a named problem",
  async (_format, fixture) => {
    const property = fc.asyncProperty(damage, async (cuts) => {
      const text = cuts.reduce((result, [place, length, inserted]) => {
        const at = place % (result.length + 1);
        return result.slice(0, at) + inserted + result.slice(at + length);
      }, fixture.text);
      const lineCount = text.split(/\r\n|\r|\n/).length;
      const { tasks, problems } = await read(filesOf({ ...fixture, text }));
      for (const { line, message } of problems) {
        expect(message).not.toContain("could not be read");
        expect(line >= 1 && line <= lineCount).toBe(true);
      }
      expect(new Set(tasks.map((task) => task.key)).size).toBe(tasks.length);
      for (const task of tasks) {
        expect([task.id, task.title]).not.toContain("");
        for (const [index, { id, line, endLine, text: wording }] of task.criteria.entries()) {
          expect([id, wording !== "", line >= 1 && line <= endLine && endLine <= lineCount]).toEqual([
            index + 1,
            true,
            true,
          ]);
        }
        expect(lintTask(task).length).toBeLessThanOrEqual(Math.max(1, task.criteria.length));
      }
      const request = await (async () => readRequest(text))().catch((error) => error);
      if (request instanceof Error) expect(request.code).toBe("bad-file");
      else expect(request.criteria.map((criterion) => criterion.text)).not.toContain("");
    });
    await fc.assert(property, RUNS);
  },
);
