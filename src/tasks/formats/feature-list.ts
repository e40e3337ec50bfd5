import type { Node } from "jsonc-parser";
import { listProperties, member, textMember } from "../json";
import { type JsonFormat, recordsIn } from "./json-tasks";

const CRITERIA_KEYS = ["acceptance_criteria", "acceptance", "steps"];

export const featureList: JsonFormat = {
  name: "feature-list",
  records: (root) => featuresIn(root, 0),
  criteriaKeys: CRITERIA_KEYS,
  fallsBackOnDescription: true,
  describe: (record) => textMember(record, "description"),
};

/** The list may be bare, under a key of any name, or split into categories or phases. */
function featuresIn(node: Node, depth: number): { node: Node }[] {
  if (depth > 4) return [];
  if (node.type === "array") {
    return recordsIn(node).flatMap((record) => {
      const inner = member(record.node, "features");
      const nested = inner ? featuresIn(inner, depth + 1) : [];
      return nested.length > 0 ? nested : [record];
    });
  }
  const named = member(node, "features", "feature_list");
  if (named && listProperties(named).length + recordsIn(named).length > 0) return featuresIn(named, depth + 1);
  return listProperties(node).flatMap(({ value }) =>
    isFeature(value) && depth > 0
      ? [{ node: value }]
      : featuresIn(value, depth + 1).filter((record) => isFeature(record.node)),
  );
}

function isFeature(node: Node): boolean {
  return (
    !!member(node, "id", "title", "name", "description") &&
    !!member(node, "passes", "status", ...CRITERIA_KEYS) &&
    !member(node, "features")
  );
}
