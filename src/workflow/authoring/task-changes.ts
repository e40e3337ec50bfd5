import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { posix, resolve } from "node:path";
import { normalizeWording } from "../../contract/contract";
import { packageFolder } from "../../contract/identity";
import { decodeText } from "../../domain/change";
import { UserError } from "../../domain/errors";
import { advise, type Message, say } from "../../domain/message";
import type { Report } from "../../domain/report";
import type { Task } from "../../domain/task";
import { commitSource } from "../../git";
import { listBranches } from "../../git/base";
import { recordedIds } from "../../store/decisions";
import { ifMissing } from "../../store/records";
import { type FileToWrite, writeTogether } from "../../store/write";
import {
  applyEdits,
  editTask,
  newTaskTemplate,
  nextTaskId,
  type ReadText,
  readRequest,
  readTasks,
  renderNativeTask,
  TASK_SETTINGS_FILE,
  type TaskEdit,
} from "../../tasks";
import type { Draft } from "../../verifier/planner";
import { tasksIn } from "../agreement/earlier-tasks";
import { type Project, preferHome, withoutOtherPackages } from "../project/project";

/** A file as it is and as it would be, so that a person can see the difference before anything is written. */
export interface FileChange {
  file: string;
  /** Undefined for a new file. */
  before: string | undefined;
  after: string;
}

/** What a series of edits would make of a task's files. Each edit sees the task as the one before left it. */
export async function previewEdits(
  project: Project,
  task: Task,
  edits: TaskEdit[],
  readText: ReadText = diskReader(project),
): Promise<FileChange[]> {
  const changes = new Map<string, FileChange>();
  const read: ReadText = async (file) => changes.get(file)?.after ?? readText(file);
  let current = task;
  for (const edit of edits) {
    const textEdits = await editTask(current, edit, read);
    for (const file of new Set(textEdits.map((each) => each.file))) {
      const before = changes.has(file) ? changes.get(file)?.before : await readText(file);
      const own = textEdits.filter((each) => each.file === file);
      changes.set(file, { file, before, after: applyEdits((await read(file)) ?? "", own) });
    }
    current = (await reread(project, current, read)) ?? current;
  }
  return [...changes.values()].filter(({ before, after }) => before !== after);
}

/** Ticks each criterion that passed in today's wording. A stale pass ticks nothing. */
export function editsForTicks(task: Task, report: Report): TaskEdit[] {
  if (report.stale?.length)
    throw new UserError("misuse", "The work has changed since this run; verify it again before you tick anything.");
  const passed = new Set(
    report.criteria.filter(({ verdict }) => verdict === "pass").map(({ text }) => normalizeWording(text)),
  );
  const unticked = task.criteria.filter(({ text, ticked }) => ticked === false && passed.has(normalizeWording(text)));
  return unticked.map(({ id }) => ({ kind: "tick", criterion: id, ticked: true }));
}

/**
 * An id and a file for each of `amount` new tasks, beside the package's other native tasks. An id that a record or any
 * local branch holds is taken, since the new task would inherit that one's contract and runs.
 */
export async function placesForNewTasks(project: Project, amount: number): Promise<{ id: string; file: string }[]> {
  const { repository, tasks, home } = project;
  const siblings = withoutOtherPackages(project, tasks).filter(
    ({ format, archived, done }) => format === "native" && !archived && !done,
  );
  const sibling = home
    ? preferHome(project, siblings).at(-1)
    : (siblings.findLast(({ file }) => !packageFolder(file)) ?? siblings.at(-1));
  const folder = sibling ? posix.dirname(sibling.file) : `${home}tasks`;
  const taken: Pick<Task, "id" | "format">[] = [...tasks];
  for (const id of await recordedIds(repository)) taken.push({ id, format: "markdown" });
  const known = new Set(tasks.map(({ file }) => file));
  const tips = (await listBranches(repository)).flatMap(({ remote, commit }) => (remote ? [] : [commit]));
  for (const tip of new Set(tips)) {
    const source = commitSource(repository, tip);
    const unknown = (await source.list()).filter((path) => path.startsWith(`${folder}/`) && !known.has(path));
    taken.push(...(await tasksIn(source, project, unknown)));
  }
  const places: { id: string; file: string }[] = [];
  while (places.length < amount) {
    const id = nextTaskId(taken);
    taken.push({ id, format: "native" });
    const file = `${folder}/${id}.md`;
    if (!existsSync(resolve(repository.root, file))) places.push({ id, file });
  }
  return places;
}

export async function previewNewTasks(project: Project, drafts: Draft[]): Promise<FileChange[]> {
  const places = await placesForNewTasks(project, drafts.length);
  return drafts.map((draft, index) => {
    const { id, file } = places[index] as (typeof places)[number];
    return { file, before: undefined, after: renderNativeTask({ ...draft, id }) };
  });
}

/** A task made of an issue's text, with what the person should be told of it. A pasted text pins no command. */
export async function previewFromText(
  project: Project,
  text: string,
  title?: string,
): Promise<{ changes: FileChange[]; notices: Message[] }> {
  const { ignored, verificationCommands, ...read } = readRequest(text, title);
  if (!read.title && !read.description)
    throw new UserError("misuse", say("The request is empty; say what was wanted."));
  const criteria = read.criteria.map(({ text, context }) => ({ text, context }));
  // A task's plan and ticked items are not part of its description. Until it has criteria, they may be all that it asks.
  const isQuoted = criteria.length === 0 && /^\s*(#|\*\*|[-*+] \[)/m.test(read.description);
  const description = isQuoted ? read.description.replace(/^/gm, "> ") : read.description;
  const [{ id, file }] = (await placesForNewTasks(project, 1)) as [{ id: string; file: string }];
  const after = renderNativeTask({ ...read, id, description, criteria, scope: [], outOfScope: [] });
  const hasCommands = verificationCommands.length > 0 || read.criteria.some(({ check }) => check);
  const left = [...ignored, ...(hasCommands ? ["check, verification_commands"] : [])];
  const notices = [
    criteria.length === 0 &&
      advise(
        'The text lists no criteria, so all of it is the description; add some, or draft them with "taskverify plan --task {0}".',
        "The text lists no criteria, so all of it is the description of {0}; add some, or use “Draft criteria”.",
        id,
      ),
    left.length > 0 && say("A request cannot set {0}; to use that, add it to {1}.", left.join(", "), file),
  ];
  return { changes: [{ file, before: undefined, after }], notices: notices.filter((each) => !!each) };
}

export async function previewTemplate(project: Project, title: string): Promise<FileChange[]> {
  const places = await placesForNewTasks(project, 1);
  return places.map(({ id, file }) => ({ file, before: undefined, after: newTaskTemplate(id, title) }));
}

/** Writes nothing if any file has changed since the preview. */
export async function writeChanges(project: Project, changes: FileChange[]): Promise<void> {
  const read = diskReader(project);
  for (const { file, before } of changes) {
    if ((await read(file)) !== before)
      throw new UserError("busy", `${file} changed in the meantime, so nothing was written; try again.`);
  }
  const files: FileToWrite[] = [];
  for (const { file, after } of changes) {
    const path = resolve(project.repository.root, file);
    const hadMark = (await readFile(path, "utf8").catch(ifMissing(""))).startsWith("\ufeff");
    files.push({ path, content: hadMark ? `\ufeff${after}` : after });
  }
  await writeTogether(files);
}

export function diskReader({ repository }: Project): ReadText {
  return (file) => readFile(resolve(repository.root, file)).then(decodeText, ifMissing(undefined));
}

async function reread({ folders }: Project, task: Task, read: ReadText): Promise<Task | undefined> {
  const paths = [...new Set([...task.ownFiles, ...task.criteria.map(({ file }) => file), TASK_SETTINGS_FILE])];
  const texts = await Promise.all(paths.map(read));
  const files = new Map(
    paths.flatMap((path, index) => (texts[index] === undefined ? [] : [[path, Buffer.from(texts[index])] as const])),
  );
  const { tasks } = await readTasks({ list: async () => [...files.keys()], read: async () => files }, { folders });
  const found = tasks.find(({ id, file, group }) => id === task.id && file === task.file && group === task.group);
  return found && { ...found, key: task.key };
}
