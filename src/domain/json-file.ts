import { findNodeAtLocation, getNodeValue, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type { z } from "zod";
import type { Problem } from "./task";
import { lineFinder } from "./text";

export type Parsed<Value> = { value: Value; problem?: undefined } | { value?: undefined; problem: Problem };

/** Reads JSON that people edit, comments and trailing commas included. The first fault comes back with its line. */
export function parseJsonFile<Value>(file: string, text: string, schema: z.ZodType<Value>): Parsed<Value> {
  const at = (offset: number, message: string): Parsed<Value> => ({
    problem: { file, line: lineFinder(text)(offset), message },
  });
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) return at(errors[0].offset, `Not valid JSON (${printParseErrorCode(errors[0].error)})`);
  const value = tree ? getNodeValue(tree) : {};
  const result = schema.safeParse(tree?.type === "object" ? { ...value } : value);
  if (result.success) return { value: result.data };
  const issue = result.error.issues[0];
  const path = (issue?.path ?? []).filter((segment) => typeof segment !== "symbol");
  const place = issue?.code === "unrecognized_keys" ? [...path, ...issue.keys.slice(0, 1)] : path;
  const offset = (tree && findNodeAtLocation(tree, place)?.offset) ?? 0;
  return at(offset, path.length > 0 ? `${path.join(".")}: ${issue?.message}` : `${issue?.message}`);
}
