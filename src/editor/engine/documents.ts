import { readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { decodeText } from "../../domain/change";
import { UserError } from "../../domain/errors";
import type { FileEvidence } from "../../domain/report";
import type { Problem, Task } from "../../domain/task";
import { reportAsMarkdown } from "../../reports/markdown";
import { reportAsComment } from "../../reports/summary";
import {
  commandEvidence,
  commitSource,
  forOthers,
  gitRecords,
  isTaskPath,
  type LintFinding,
  lintTask,
  type Repository,
  readCitedCopy,
  readRun,
  requireStatus,
  resolveCommit,
  runFolder,
  wordedFiles,
} from "../../workflow";
import type { TaskRef } from "../rows/state";
import { fileIdentity, lastListing, openTask, readWith, repositoryAt } from "./projects";

/** A task file as it stands in an editor, saved or not. */
export interface Reading {
  /** A task that has not been saved yet has no `key`. */
  tasks: (Pick<Task, "file" | "line" | "format" | "criteria"> & { key?: string; isPlaced: boolean })[];
  problems: Problem[];
  lint: LintFinding[];
}

const MOST_TASKS_PER_FILE = 300;

/** Undefined for a file that can hold no task. */
export async function reading(root: string, file: string, text: string): Promise<Reading | undefined> {
  const listing = await lastListing(root);
  if (!isTaskPath(file, listing)) return undefined;
  const owners = listing.tasks.filter((task) => wordedFiles(task).includes(file));
  const keys = new Map(owners.map((task) => [fileIdentity(task), task.key]));
  const read = await readWith(root, listing, new Map([[file, text]]), owners);
  const tasks = read.tasks.filter((task) => wordedFiles(task).includes(file)).slice(0, MOST_TASKS_PER_FILE);
  const open = tasks.filter(({ done }) => !done);
  const hasScope = open.some(({ scope, outOfScope }) => scope.length + outOfScope.length > 0);
  const files = listing.project && hasScope ? await filesIn(root) : undefined;
  return {
    tasks: tasks.map((task) => {
      const { line, format, criteria } = task;
      return {
        file: task.file,
        line,
        format,
        criteria,
        key: keys.get(fileIdentity(task)),
        isPlaced: task.file === file,
      };
    }),
    problems: read.problems.filter((problem) => problem.file === file),
    lint: open.flatMap((task) => lintTask(task, { files })).filter((finding) => finding.file === file),
  };
}

/** A cited file as it was verified, if the run kept a copy. */
export async function citedText(ref: TaskRef, run: string, file: FileEvidence): Promise<string | undefined> {
  const bytes = await readCitedCopy(...(await storedRun(ref, run)), file);
  return bytes && decodeText(bytes);
}

export async function commandRun(ref: TaskRef, run: string, step: number): Promise<ReturnType<typeof commandEvidence>> {
  const ledger = (await readRun(...(await storedRun(ref, run))))?.ledger ?? [];
  const entry = ledger[step];
  if (entry?.kind !== "command") throw new UserError("no-run", "This run is no longer stored; verify the task again.");
  return commandEvidence(ledger, { step, entry });
}

/** "" for a file that the base does not hold. */
export async function baseText(root: string, base: string, file: string): Promise<string> {
  const repository = await repositoryAt(root);
  const commit = await resolveCommit(repository, base);
  const bytes = commit && (await commitSource(repository, commit).read([file])).get(file);
  return bytes ? decodeText(bytes) : "";
}

/** For reading, it has every step and holds its screenshots, since a preview may load nothing from the git folder. */
export async function markdown(ref: TaskRef, run: string | undefined, use: "reading" | "export"): Promise<string> {
  const { assessment, report } = await requireStatus(...(await openTask(ref)), run);
  if (use === "export") return reportAsComment(forOthers(report, assessment.project.repository));
  const folder = runFolder(assessment.project.repository, report);
  const imageUrl = (file: string): string =>
    `data:image/${extname(file).slice(1).replace("jpg", "jpeg")};base64,${readFileSync(join(folder, file), "base64")}`;
  return reportAsMarkdown(report, { steps: true, imageUrl });
}

async function storedRun(ref: TaskRef, id: string): Promise<[Repository, { id: string; task: Task }]> {
  const [{ repository }, task] = await openTask(ref, lastListing);
  return [repository, { id, task }];
}

function filesIn(root: string): Promise<string[]> {
  return gitRecords({ directory: root }, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
}
