import { normalizeWording, type Steering } from "../../contract/contract";
import { isExampleOf } from "../../contract/examples";
import { EXAMPLES_FOLDER } from "../../contract/steering";
import { CONFIG_FILE } from "../../domain/config";
import { standingCriterion } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { groupBy } from "../../domain/lists";
import type { Task } from "../../domain/task";
import { commitSource } from "../../git";
import { treeFromPatch } from "../../git/patches";
import { readAllOverrules, readOverruledPatch, type StoredOverrule } from "../../store/decisions";
import { findAgreement } from "../agreement/agreement";
import { tasksIn } from "../agreement/earlier-tasks";
import type { Project } from "../project/project";
import type { Case, Label, Subject } from "./cases";

/**
 * One case for each piece of work on which a person overruled a verdict. Only those rows are labelled, since silence
 * about the others is not a review. A case that can no longer be set up is left out, with a notice.
 */
export async function overruledCases(project: Project): Promise<{ cases: Case[]; notices: string[] }> {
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
