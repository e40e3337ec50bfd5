import { z } from "zod";
import { Config } from "./config";
import { Evaluation, Truth } from "./evaluation";
import { Loop } from "./loop";
import { Report } from "./report";
import { Rubric } from "./rubric";
import { NativeFrontMatter, TaskSettings } from "./task";

const SCHEMAS = {
  config: Config,
  task: NativeFrontMatter,
  "task-settings": TaskSettings,
  rubric: Rubric,
  truth: Truth,
  report: Report,
  evaluation: Evaluation,
  loop: Loop,
};

/** The contents of schemas/, by file name. */
export function jsonSchemas(): Record<string, string> {
  const files = Object.entries(SCHEMAS).map(([name, schema]) => {
    // As input, a file is described as people may write it, and a report may have the fields that later versions add.
    const described = z.toJSONSchema(schema, { io: "input", target: "draft-7" });
    return [`${name}.schema.json`, `${JSON.stringify(described, null, 2)}\n`];
  });
  return Object.fromEntries(files);
}
