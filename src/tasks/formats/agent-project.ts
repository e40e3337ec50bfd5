import { posix } from "node:path";
import type { Task } from "../../domain/task";
import { toCriterion } from "../markdown/entries";
import { fileStem } from "../paths";
import { createTask, fieldsFrom, withoutAbsent } from "../task";
import { tidy } from "../text";

/** One `- key: value` line, with any lines that it was wrapped onto. Lines count from 0 and `end` is exclusive. */
interface KeyLine {
  key: string;
  value: string;
  /** The line up to its value. */
  prefix: string;
  start: number;
  end: number;
}

const HEADING = /^##\s+([^\s:：]+)\s*[:：]\s*(.*)$/;
const KEY_LINE = /^(\s?[-*+]\s+([A-Za-z_]+)\s*[:：]\s*)(.*)$/;
const CRITERIA_KEYS = ["task_acceptance_criteria", "acceptance", "accept"];

/** A file with no criteria yet is told from an ordinary document by the id in its heading. */
export function isAgentProject(file: string, lines: string[]): boolean {
  const id = HEADING.exec(lines.find((line) => /^##\s/.test(line)) ?? "")?.[1];
  const entries = id ? keyLines(lines) : [];
  return criteriaLines(entries).length > 0 || (id === fileStem(file) && entries.length > 0);
}

export function readAgentProject(file: string, lines: string[]): Task {
  const entries = keyLines(lines);
  const values = (key: string): string[] => entries.flatMap((entry) => (entry.key === key && entry.value) || []);
  const heading = lines.findIndex((line) => HEADING.test(line));
  const commands = [...values("verification_commands").map(unquote), ...values("verify").flatMap(quotedCommand)];
  return createTask("agent-project", file, {
    id: fileStem(file),
    title: HEADING.exec(lines[heading] ?? "")?.[2]?.trim(),
    line: heading + 1,
    status: values("status").at(-1),
    why: values("why").join("\n"),
    description: values("desc").join("\n"),
    criteria: criteriaLines(entries).map(({ value, start, end }) => toCriterion(file, { text: value, start, end })),
    ...fieldsFrom({
      scope: values("scope"),
      out_of_scope: values("out_of_scope"),
      verification_commands: [...new Set(commands)],
      no_diff: values("no_diff").join("\n"),
    }),
    ...withoutAbsent({ feedback: values("feedback").join("\n") || undefined }),
  });
}

/** The files are named whether or not they exist, so that adding or removing one shows as a change. */
export function findSteeringFiles(file: string, repositoryName: string | undefined): Task["steeringFiles"] {
  const project = /^(.*\/|)backlog\//.exec(file)?.[1] ?? posix.join(posix.dirname(file), "..");
  if (project.startsWith("..")) return { rules: [], context: [] };
  return {
    rules: [posix.join(project, "rules.md")],
    context: repositoryName ? [posix.join(project, "context", `${repositoryName}.md`)] : [],
  };
}

export function keyLines(lines: string[]): KeyLine[] {
  const entries: KeyLine[] = [];
  const first = lines.findIndex((line) => HEADING.test(line)) + 1;
  for (let index = first; index < lines.length && !/^#{1,6}\s/.test(lines[index] ?? ""); index++) {
    const line = lines[index] ?? "";
    const [, prefix, key, value = ""] = KEY_LINE.exec(line) ?? [];
    const last = entries.at(-1);
    if (prefix && key) entries.push({ key: key.toLowerCase(), value, prefix, start: index, end: index + 1 });
    else if (last?.end === index && /^\s+\S/.test(line)) {
      last.value += `\n${line.trim()}`;
      last.end++;
    }
  }
  return entries.map((entry) => ({ ...entry, value: tidy(entry.value.replace(/ ?⏎ ?/g, "\n")) }));
}

export function criteriaLines(entries: KeyLine[]): KeyLine[] {
  const filled = entries.filter((entry) => entry.value);
  const key = CRITERIA_KEYS.find((name) => filled.some((entry) => entry.key === name));
  return filled.filter((entry) => entry.key === key);
}

function unquote(command: string): string {
  return /^`([^`]+)`$/.exec(command)?.[1] ?? command;
}

/** Without backticks, `verify` is advice in prose and must not be run. */
function quotedCommand(value: string): string[] {
  return /`([^`]+)`/.exec(value)?.slice(1) ?? [];
}
