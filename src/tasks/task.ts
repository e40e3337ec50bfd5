import type { Criterion, Task, TaskFormat, TaskList, TaskOptions } from "../domain/task";
import { isArchived } from "./paths";
import { tidy } from "./text";

const DONE =
  /^(done|completed?|closed|finished|resolved|implemented|shipped|merged|released|archived|cancell?ed|won'?t ?(do|fix)|pass(es|ed|ing)?|verified|terminée?|fait|erledigt|fertig|abgeschlossen|hecho|completad[oa]|terminad[oa]|conclu[ií]d[oa]|completat[oa]|klaar|готово)(?!\p{L})|^(完了|実装済|対応済|済|已?完成|완료)/iu;

export type UnnumberedCriterion = Omit<Criterion, "id">;

type TaskFields = Partial<Omit<Task, "criteria">> & { id: string; criteria: UnnumberedCriterion[] };

/** Thrown by a reader for a file that it cannot read. It becomes a located problem. */
export class BrokenFile extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

/** A task with every field that its format does not give left empty. */
export function createTask(format: TaskFormat, file: string, fields: TaskFields): Task {
  const status = fields.status ?? "";
  const archived = fields.archived ?? isArchived(file);
  return {
    key: fields.id,
    format,
    file,
    line: 1,
    why: "",
    description: "",
    scope: [],
    outOfScope: [],
    verificationCommands: [],
    generated: [],
    ownFiles: [file],
    steeringFiles: { rules: [], context: [] },
    ...fields,
    title: fields.title || fields.id,
    status,
    done: archived || isDoneStatus(status),
    archived,
    criteria: fields.criteria.map((criterion, index) => ({ id: index + 1, ...criterion })),
  };
}

export function isDoneStatus(status: string): boolean {
  return DONE.test(status.replace(/^[^\p{L}]+/u, ""));
}

export function toTaskList(...tasks: (Task | undefined)[]): TaskList {
  return { tasks: tasks.filter((task) => task !== undefined), problems: [] };
}

/** The task fields for the options that are given, and no others, so that the result can be laid over a task. */
export function fieldsFrom(options: TaskOptions): Partial<Task> {
  return withoutAbsent({
    scope: toEntries(options.scope, splitGlobs),
    outOfScope: toEntries(options.out_of_scope, splitGlobs),
    verificationCommands: toEntries(options.verification_commands, (command) => [command]),
    generated: toEntries(options.generated, splitGlobs),
    base: options.base?.trim() || undefined,
    noDiff: options.no_diff?.trim() || undefined,
    rubric: options.rubric?.trim() || undefined,
  });
}

export function withoutAbsent<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, entry]) => entry !== undefined)) as T;
}

function toEntries(value: string | string[] | undefined, split: (text: string) => string[]): string[] | undefined {
  return (typeof value === "string" ? split(value) : value)?.map(tidy).filter(Boolean);
}

/** "src/**, test/**" is a list without its brackets, whereas a sentence with a comma is one entry. */
function splitGlobs(text: string): string[] {
  const parts = text.trim().split(/,\s+|\n|,(?![^{]*\})/);
  return parts.every((part) => /^\S*[*/.]\S*$/.test(part.trim())) ? parts : [text];
}

/** Tasks of one file that share an id and a group are told apart by their order. The first stays as it is. */
export function separateTwins(tasks: Task[]): Task[] {
  const seen = new Map<string, number>();
  return tasks.map((task) => {
    const name = `${task.group} ${task.id}`;
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return count === 1 ? task : { ...task, group: [task.group, count].filter(Boolean).join("-") };
  });
}
