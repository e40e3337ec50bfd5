import { paragraphs } from "../../domain/text";
import { listProperties, member, textMember } from "../json";
import { type JsonFormat, listItems, recordsIn } from "./json-tasks";

/** Taskmaster appends the implementer's notes to a task's details in these tags. */
const NOTES = /\s*<info added on[\s\S]*?(<\/info added on[^>]*>|$)/g;

export const taskmaster: JsonFormat = {
  name: "taskmaster",
  // Taskmaster moves the tasks of a file without tags into the tag "master".
  records: (root) => [
    ...recordsIn(member(root, "tasks"), "master"),
    ...listProperties(root).flatMap(({ name, value }) => recordsIn(member(value, "tasks"), name)),
  ],
  criteriaKeys: ["testStrategy"],
  fallsBackOnDescription: true,
  describe: (record) =>
    paragraphs([
      textMember(record, "description").replace(NOTES, ""),
      textMember(record, "details").replace(NOTES, ""),
      proseAround(textMember(record, "testStrategy")),
    ]),
};

/** What a test strategy says before and after its list. */
function proseAround(strategy: string): string {
  const items = listItems(strategy);
  if (items.length === 0) return "";
  const lines = strategy
    .split("\n")
    .filter((_, index) => !items.some((item) => item.start <= index && index < item.end));
  return lines.join("\n").trim();
}
