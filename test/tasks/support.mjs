import fc from "fast-check";
import { applyEdits, editTask, readTasks } from "../../src/tasks";
import { tidy } from "../../src/tasks/text";

/** Reads `{ path: text or bytes }` as a tree. */
export function read(files, options = {}) {
  const source = {
    list: async () => Object.keys(files),
    read: async (paths) =>
      new Map(paths.filter((path) => path in files).map((path) => [path, Buffer.from(files[path])])),
  };
  return readTasks(source, { folders: [], ...options });
}

export function textsOf(task) {
  return task.criteria.map((criterion) => criterion.text);
}

/** The files after an edit to their first task. */
export async function edited(files, edit, pick = (tasks) => tasks[0]) {
  const edits = await editTask(pick((await read(files)).tasks), edit, async (file) => files[file]);
  const result = { ...files };
  for (const change of edits) result[change.file] = applyEdits(result[change.file] ?? "", [change]);
  return result;
}

export async function firstTask(files) {
  return (await read(files)).tasks[0];
}

/** Text full of what YAML, Markdown and JSON give a meaning to, as `tidy` leaves it. */
export const typedText = fc
  .array(
    fc.constantFrom(
      ..."ab1 :#-*_`'\"\\|<>[]{}&!%@,.;?~=$\n\t送✅😀：".match(/./gsu),
      ...[
        "- ",
        "1. ",
        "[x] ",
        "[ ] ",
        "#2 ",
        "AC1: ",
        "**",
        "```",
        "---",
        "<!--",
        "-->",
        "&#65;",
        "\n\n",
        "\n  ",
        "# ",
        ": ",
      ],
      ...["null", "TBD", "Given ", "**Notes:**", "Acceptance criteria:", "word ", "text: ", "Scenario: "],
    ),
    { minLength: 1, maxLength: 8 },
  )
  .map((parts) => tidy(parts.join("")))
  .filter(Boolean);
