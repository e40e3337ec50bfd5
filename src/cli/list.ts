import type { Command } from "commander";
import { errorMessage, UserError } from "../domain/errors";
import { isOpen, type Problem, type Task, type TaskList } from "../domain/task";
import { count, oneLine } from "../domain/text";
import {
  type BranchTasks,
  discoverTasks,
  findTask,
  lintTask,
  openRepository,
  type Project,
  projectIn,
  tasksOfWork,
  tasksToVerify,
  withoutOtherPackages,
  withRecords,
  workOfBranch,
} from "../workflow";
import { BASE_OPTION, readPlace } from "./options";
import { paint, print, printJson, tell } from "./terminal";

type Listed = Pick<Task, "id" | "key" | "title" | "format" | "file" | "line" | "status" | "done"> & {
  criteria: object[];
};

interface Backlog extends TaskList {
  project?: Project;
  branch?: BranchTasks;
}

export function addListCommands(program: Command): void {
  const list = program
    .command("list")
    .description("list the open tasks, those that this branch touches first")
    .option("--all", "include finished tasks, and those in plans and guides")
    .option("--json", "print them as JSON, with their criteria")
    .option(...BASE_OPTION)
    .option("--branch <name>", "the branch's name, on a detached checkout")
    .action(async ({ all, json }: { all?: boolean; json?: boolean }) => {
      const { tasks, problems, project, branch } = await openBacklog(list);
      const touched = new Set(branch?.touched);
      const rest = (project ? withoutOtherPackages(project, tasks) : tasks).filter(
        (task) => !touched.has(task) && (all || isOpen(task)),
      );
      const claimed = project && branch ? await unverifiedClaims(project, branch) : new Set();
      const listed = [...touched, ...rest].map((task) => ({
        ...asListed(task),
        touched: touched.has(task),
        claimed: claimed.has(task),
      }));
      const toVerify = branch ? tasksToVerify(branch).map(({ key }) => key) : [];
      if (json) return printJson({ tasks: listed, problems, toVerify });
      const width = Math.min(
        listed.reduce((widest, { key }) => Math.max(widest, key.length), 0),
        32,
      );
      const lines = listed.map(({ key, title, status, criteria, touched, claimed }) => {
        const state = claimed ? "claimed done, not verified" : touched ? "changed on this branch" : oneLine(status);
        const details = [count(criteria.length, "criterion", "criteria"), state].filter(Boolean).join(", ");
        return `${oneLine(key).padEnd(width)}  ${oneLine(title, 100)}  ${paint(claimed ? "yellow" : "dim", `(${details})`)}`;
      });
      if (lines.length + problems.length > 0) print([...lines, ...problems.map(describeProblem)].join("\n"));
      else
        tell(
          tasks.length > 0
            ? "Every task is finished; --all lists them."
            : 'No task was found; write one with "taskverify new", or give an issue, a file or a sentence to "taskverify verify --from".',
        );
    });

  const lint = program
    .command("lint")
    .description("find criteria that cannot be checked as they are worded (no model; exits 1 on a finding)")
    .argument("[task]", "one task; by default all that are open")
    .option("--json", "print the findings as JSON")
    .action(async (name: string | undefined, { json }: { json?: boolean }) => {
      const { tasks, problems, branch } = await openBacklog(lint);
      const chosen = name ? [findTask(tasks, name)] : tasks.filter(isOpen);
      const files = await branch?.work.files.list();
      const findings = chosen.flatMap((task) =>
        lintTask(task, { files }).map((finding) => ({ task: task.key, ...finding })),
      );
      const relevant = problems.filter(({ file }) => !name || file === chosen[0]?.file);
      const all = [...relevant, ...findings];
      if (json) printJson({ findings, problems: relevant });
      else if (all.length > 0) print(all.map(describeProblem).join("\n"));
      else tell(`No findings in ${count(chosen.length, "task")}.`);
      if (all.length > 0) process.exitCode = 1;
    });
}

/** Reading tasks needs no repository, commit or base; without them we only cannot tell which the branch touches. */
async function openBacklog(command: Command): Promise<Backlog> {
  const place = readPlace(command);
  const { base, branch } = command.opts<{ base?: string; branch?: string }>();
  const unlessBroken = (error: unknown): undefined => {
    if (base || !(error instanceof UserError) || error.code === "misuse") throw error;
    return undefined;
  };
  const repository = await openRepository(place.directory).catch(unlessBroken);
  if (!repository) return discoverTasks(place.directory, { folders: place.taskFolders ?? [] });
  const unlessDamaged = (error: unknown): undefined => {
    if (base || (error instanceof UserError && error.code === "misuse")) throw error;
    tell(oneLine(`The tasks that this branch touches are not marked, since git failed: ${errorMessage(error)}`));
    return undefined;
  };
  const [work, project] = await Promise.all([
    workOfBranch(repository, base).catch(unlessBroken).catch(unlessDamaged),
    projectIn(repository, place),
  ]);
  return { ...project, project, branch: work && (await tasksOfWork(project, work, branch).catch(unlessDamaged)) };
}

async function unverifiedClaims(project: Project, branch: BranchTasks): Promise<Set<Task>> {
  const claimed = new Set(branch.claimed);
  for (const task of await withRecords(project.repository, [...claimed])) {
    // Only now is it worth loading the checks.
    const { readStatus } = await import("./list-status");
    const report = (await readStatus(project, task).catch(() => undefined))?.report;
    if (report && !report.stale && !report.partial && !report.stopped) claimed.delete(task);
  }
  return claimed;
}

function asListed({ id, key, title, format, file, line, status, done, criteria }: Task): Listed {
  const listed = criteria.map(({ id, text, file, line, ticked }) => ({ id, text, file, line, ticked }));
  return { id, key, title, format, file, line, status, done, criteria: listed };
}

function describeProblem({ file, line, message }: Problem): string {
  return oneLine(`${file}:${line}: ${message}`);
}
