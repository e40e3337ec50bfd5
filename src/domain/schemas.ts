import { z } from "zod";
import { Config } from "./config";
import { Evaluation, Truth } from "./evaluation";
import { Loop } from "./loop";
import { Report } from "./report";
import { Rubric } from "./rubric";
import { NativeFrontMatter, TaskSettings } from "./task-schema";

/** The contents of schemas/, by file name. Files that people write are described as they may be written. */
export function jsonSchemas(): Record<string, string> {
  const written = {
    config: Config,
    task: NativeFrontMatter,
    "task-settings": TaskSettings,
    rubric: Rubric,
    truth: Truth,
  };
  const schemas = [
    ...Object.entries(written).map(
      ([name, schema]) => [name, z.toJSONSchema(schema, { io: "input", target: "draft-7" })] as const,
    ),
    // Later versions add fields to a report, so its schema must not forbid any.
    ["report", z.toJSONSchema(Report, { io: "input", target: "draft-7" })] as const,
    ["evaluation", z.toJSONSchema(Evaluation, { io: "input", target: "draft-7" })] as const,
    ["loop", z.toJSONSchema(Loop, { io: "input", target: "draft-7" })] as const,
  ];
  return Object.fromEntries(
    schemas.map(([name, schema]) => [`${name}.schema.json`, `${JSON.stringify(schema, null, 2)}\n`]),
  );
}
