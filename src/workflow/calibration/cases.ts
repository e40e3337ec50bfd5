import { existsSync } from "node:fs";
import { mkdtemp, readFile, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { normalizeWording, type Steering } from "../../contract/contract";
import { withDefinitionOfDone } from "../../contract/definition-of-done";
import { EXAMPLES_FOLDER, isExampleOf } from "../../contract/steering";
import { decodeText } from "../../domain/change";
import { CONFIG_FILE } from "../../domain/config";
import { standingCriterion } from "../../domain/contract";
import { errorMessage, UserError } from "../../domain/errors";
import { type Part, Truth } from "../../domain/evaluation";
import { parseJsonFile } from "../../domain/json-file";
import { groupBy } from "../../domain/lists";
import type { Axis } from "../../domain/rubric";
import type { Verdict } from "../../domain/submission";
import type { Task } from "../../domain/task";
import { count, listSome, oneLine } from "../../domain/text";
import { cacheFolder, commitSource } from "../../git";
import { buildRepository } from "../../git/build";
import { treeFromPatch } from "../../git/diff";
import { isWithin, removeFolder } from "../../sandbox/files";
import { SYSTEM_FOLDERS } from "../../sandbox/toolchains";
import { readAllOverrules, readOverruledPatch, type StoredOverrule } from "../../store/decisions";
import { namesIn } from "../../store/records";
import { findAgreement, type SubjectOptions } from "../agreement/agreement";
import { chooseTask } from "../agreement/choose-task";
import { tasksIn } from "../agreement/earlier-tasks";
import { asSteering, readSteeringFiles } from "../agreement/steering";
import { openProject, type Project } from "../project/project";
import type { Permissions } from "../verify/conditions";

/** Work whose right verdicts are known. The labels stay in this process: `open` puts none where a verifier can look. */
export interface Case {
  name: string;
  labels: Label[];
  /** Whether each labelled check of the diff should fail. */
  checks: Record<string, "pass" | "fail">;
  /** Lends the case as a project to verify. Rejects with a UserError if it cannot be set up. */
  open<Result>(without: Part[], use: (subject: Subject) => Promise<Result>): Promise<Result>;
}

export interface Label {
  /** A criterion's id or an axis. */
  row: number | Axis;
  verdict: Verdict;
}

export interface Subject {
  project: Project;
  task: Task;
  options: SubjectOptions;
}

interface CaseChoice extends Pick<Permissions, "noSandbox" | "readablePaths"> {
  /** Folders of labelled cases. */
  folders: string[];
  /** The team's repository, whose examples steer every run. There need be none. */
  project?: Project;
  /** Whether to add that repository's overruled runs. */
  overruled?: boolean;
  /** Keeps only the cases with one of these names, or of these projects or tasks. */
  only?: string[];
}

/** The cases for `evaluate`. Throws a UserError if there are none. */
export async function gatherCases(choice: CaseChoice): Promise<{ cases: Case[]; notices: string[] }> {
  const { folders, project, only = [] } = choice;
  const examples = project ? asSteering(await readSteeringFiles(project.repository.root, [EXAMPLES_FOLDER])) : {};
  const own = project && choice.overruled ? await overruledCases(project) : { cases: [], notices: [] };
  const all = [...(await Promise.all(folders.map((folder) => casesIn(folder, examples)))).flat(), ...own.cases];
  if (all.length === 0) {
    throw new UserError(
      "misuse",
      own.notices[0] ?? 'There is no case: name a folder of cases, or mark a wrong verdict with "taskverify overrule".',
    );
  }
  const names = all.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new UserError("misuse", `Two cases are named ${twice}; give their folders different names.`);
  const isNamed = (name: string, wanted: string): boolean => [name, name.replace(/[/@][^/@]*$/, "")].includes(wanted);
  const stranger = only.find((wanted) => !names.some((name) => isNamed(name, wanted)));
  if (stranger !== undefined)
    throw new UserError("misuse", `No case is named ${stranger}; choose from ${listSome(names, 10)}.`);

  const cases = all.filter(({ name }) => only.length === 0 || only.some((wanted) => isNamed(name, wanted)));
  return { cases, notices: [...own.notices, ...(await exposure(choice))] };
}

/** The sandbox hides a folder of cases, unless it lies among the programs that commands need. */
async function exposure({ folders, noSandbox, readablePaths = [] }: CaseChoice): Promise<string[]> {
  if (noSandbox) return ["With no sandbox, a verifier that went looking could read the labels."];
  const places = await Promise.all(folders.map((folder) => realpath(folder)));
  return places
    .filter((place) => [...SYSTEM_FOLDERS, ...readablePaths].some((shown) => isWithin(shown, place)))
    .map((place) => `The sandbox shows ${place}, so a verifier that went looking could read the labels; move it.`);
}

const TRUTH_FILE = "truth.json";

/**
 * The cases of one project (base/, branches/NAME.patch and truth.json), or of a folder of projects. Nothing else in
 * them is read, and nothing of theirs is run outside the sandbox. `examples` are the team's, to steer these runs too.
 */
async function casesIn(folder: string, examples: Steering): Promise<Case[]> {
  const candidates = [folder, ...(await namesIn(folder)).map((name) => join(folder, name))];
  const projects = candidates.filter((each) => existsSync(join(each, TRUTH_FILE)));
  const layout = `base/, branches/NAME.patch and ${TRUTH_FILE}`;
  if (projects.length === 0)
    throw new UserError("misuse", `${folder} holds no case; a case is a folder with ${layout}.`);
  return (await Promise.all(projects.map((project) => readCases(project, examples)))).flat();
}

async function readCases(folder: string, examples: Steering): Promise<Case[]> {
  const file = join(folder, TRUTH_FILE);
  const { value: truth, problem } = parseJsonFile(file, decodeText(await readFile(file)), Truth);
  if (!truth) throw new UserError("bad-file", `${file}:${problem.line}: ${problem.message}; correct it.`);

  return Object.entries(truth.branches).map(([branch, { criteria, checks }]): Case => {
    const name = `${basename(folder)}/${branch}`;
    const sources = { base: join(folder, "base"), patch: join(folder, "branches", `${branch}.patch`) };
    const missing = Object.values(sources).find((path) => !existsSync(path));
    if (missing) throw new UserError("bad-file", `${file} labels ${name}, but there is no ${missing}; add it.`);
    const refuse = (error: unknown): never => {
      throw new UserError("bad-file", `The case ${name} cannot be set up: ${oneLine(errorMessage(error), 400)}`);
    };
    return {
      name,
      labels: criteria.map((verdict, index) => ({ row: index + 1, verdict })),
      checks,
      async open(without, use) {
        // The verifier sees this path, so it says nothing of the case, whose name may give the answer away.
        const directory = await realpath(await mkdtemp(join(tmpdir(), "project-")));
        let cache: string | undefined;
        try {
          const added = without.includes("examples") ? {} : examples;
          await buildRepository(directory, { ...sources, added }).catch(refuse);
          const project = await openProject(directory);
          cache = cacheFolder(project.repository);
          const options = { base: "main" };
          const task = await chooseTask(project, truth.task, options.base).catch(refuse);
          const { length } = withDefinitionOfDone((await findAgreement(project, task, options)).agreed).criteria;
          if (length !== criteria.length)
            refuse(
              `${truth.task} has ${count(length, "criterion", "criteria")} and ${file} labels ${criteria.length}; give each one verdict.`,
            );
          return await use({ project, task, options });
        } finally {
          for (const each of [directory, cache]) if (each) await removeFolder(each).catch(() => {});
        }
      },
    };
  });
}

/**
 * One case for each piece of work on which a person overruled a verdict. Only those rows are labelled, since silence
 * about the others is not a review. A case that can no longer be set up is left out, with a notice.
 */
async function overruledCases(project: Project): Promise<{ cases: Case[]; notices: string[] }> {
  const all = await readAllOverrules(project.repository);
  const groups = groupBy(all, ({ task, work }) => `${task.key}@${work.slice(0, 7)}`);
  const cases: Case[] = [];
  const notices: string[] = [];
  for (const [name, overrules] of groups) {
    const latest = overrules.at(-1) as StoredOverrule;
    try {
      const subject = await rebuildSubject(project, latest);
      cases.push({ name, labels: toLabels(overrules, latest), checks: {}, open: (_, use) => use(subject) });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      notices.push(`The overruled run ${name} is left out: ${error.message}`);
    }
  }
  return { cases, notices };
}

/** The old work is verified in the user's own repository, where its dependencies are installed. */
async function rebuildSubject(project: Project, overrule: StoredOverrule): Promise<Subject> {
  const { repository } = project;
  const { base, contract } = overrule;
  const patch = await readOverruledPatch(repository, overrule);
  if (!patch) throw new UserError("no-run", "its work could not be kept.");
  const tree = await treeFromPatch(repository, base.commit, patch).catch(() => {
    throw new UserError("unknown-base", `its base ${base.commit.slice(0, 7)} is gone; fetch it.`);
  });
  const then = await tasksIn(commitSource(repository, tree), project, [overrule.task.file]);
  const isIt = ({ id, group }: Task): boolean => id === overrule.task.id && group === overrule.task.group;
  const task = then.find(isIt) ?? project.tasks.find(isIt);
  if (!task) throw new UserError("unknown-task", "its task was not found; name its folder with --tasks.");

  const today = (await findAgreement(project, project.tasks.find(isIt) ?? task)).proposed.steering;
  const frozen = { ...contract, steering: steeringFor(overrule, today) };
  return { project: { ...project, tasks: [task], problems: [] }, task, options: { base, tree, frozen } };
}

/** Today's rules and examples are what is on trial, but not an example of this task, which would give the answer. */
function steeringFor({ task, contract }: StoredOverrule, today: Steering): Steering {
  const isAnswer = (path: string, text: string): boolean =>
    path.startsWith(EXAMPLES_FOLDER) && isExampleOf(task.id, text);
  return Object.fromEntries([
    ...Object.entries(today).filter(([path, text]) => path !== CONFIG_FILE && !isAnswer(path, text)),
    // The config says how that code was built and started.
    ...Object.entries(contract.steering).filter(([path]) => path === CONFIG_FILE),
  ]);
}

/** A later overrule of a row replaces an earlier one. */
function toLabels(overrules: StoredOverrule[], { contract }: StoredOverrule): Label[] {
  const texts = [...contract.criteria.map(({ text }) => text), standingCriterion(contract.noDiff)];
  const wordings = texts.map(normalizeWording);
  const labels = overrules.map(({ axis, criterion = "", verdict }): [Label["row"], Label] => {
    const row = axis ?? wordings.indexOf(normalizeWording(criterion)) + 1;
    return [row, { row, verdict }];
  });
  return [...new Map(labels).values()].filter(({ row }) => row !== 0);
}
