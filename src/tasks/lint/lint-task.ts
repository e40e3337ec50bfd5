import { type Message, say } from "../../domain/message";
import { isGlob, matcherFor } from "../../domain/scope";
import type { Task } from "../../domain/task";
import { comparable } from "../text";
import { lintWording, type WordingRule } from "./wording";

export interface LintFinding extends Message {
  rule: WordingRule | "duplicate" | "no-criteria" | "empty-scope";
  file: string;
  line: number;
  /** Absent for a finding about the task as a whole. */
  criterion?: number;
}

export interface LintOptions {
  /** The repository's files. Without them the scope is not checked. */
  files?: string[];
}

/** Finds criteria that no verifier could decide. It needs no model, and stays quiet when unsure. */
export function lintTask(task: Task, options: LintOptions = {}): LintFinding[] {
  const findings: LintFinding[] = [];
  const place = { file: task.file, line: task.line };
  if (task.criteria.length === 0) {
    findings.push({
      rule: "no-criteria",
      ...place,
      ...say("This task has no acceptance criteria: add at least one."),
    });
  }

  const seen = new Map<string, number>();
  for (const { id, text, context, file, line } of task.criteria) {
    const wording = `${context} ${comparable(text)
      .toLowerCase()
      .replace(/[.。]$/, "")}`;
    const first = seen.get(wording);
    if (!first) seen.set(wording, id);
    const fault = first
      ? { rule: "duplicate" as const, ...say("This repeats criterion {0}: delete one.", first) }
      : lintWording(text);
    if (fault) findings.push({ ...fault, file, line, criterion: id });
  }

  const { files } = options;
  if (!files) return findings;
  const unmatched = (globs: string[]): string[] =>
    globs.filter((glob) => isGlob(glob) && !glob.startsWith("!") && !files.some(matcherFor([glob])));
  for (const glob of unmatched(task.scope)) {
    findings.push({
      rule: "empty-scope",
      ...place,
      ...say('The scope "{0}" matches no file: correct it, unless the task creates it.', glob),
    });
  }
  for (const glob of unmatched(task.outOfScope)) {
    findings.push({
      rule: "empty-scope",
      ...place,
      ...say('The out-of-scope "{0}" matches no file: check its spelling.', glob),
    });
  }
  return findings;
}
