import { member, textMember } from "../json";
import { type JsonFormat, recordsIn } from "./json-tasks";

export const ralph: JsonFormat = {
  name: "ralph",
  records: (root) => recordsIn(root.type === "array" ? root : member(root, "userStories", "stories")),
  criteriaKeys: ["acceptanceCriteria", "acceptance", "criteria", "steps"],
  fallsBackOnDescription: false,
  // "notes" is where the loop writes what it did.
  describe: (record) => textMember(record, "description"),
};
