import { checkContract, describeRequest } from "../../checks/contract";
import { checkScope } from "../../checks/scope";
import { checkTests } from "../../checks/tests";
import { toContract, withheldFiles, withoutTicks } from "../../contract/contract";
import { changedProse, compareContracts, loosens } from "../../contract/edits";
import { isSameTask, packageFolder } from "../../contract/identity";
import { isProofPath } from "../../contract/proof";
import { decodeText } from "../../domain/change";
import type { Check } from "../../domain/check";
import type { Contract } from "../../domain/contract";
import { digest } from "../../domain/hash";
import { say } from "../../domain/message";
import type { ReportedCheck, ScopedChange } from "../../domain/report";
import type { Problem, Task } from "../../domain/task";
import type { Work } from "../../git";
import { firstChangedLine } from "../../verifier/excerpts";
import { type Agreement, findAgreement, type SubjectOptions } from "../agreement/agreement";
import { findRecord, lazyLine } from "../agreement/records";
import type { Project } from "../project/project";

/** All that can be known with no model and no command of the repository's. */
export interface Assessment extends Agreement {
  withheld: string[];
  changes: ScopedChange[];
  /** `scope`, `tests` and `contract`. */
  checks: ReportedCheck[];
  /** Identifies the base and the work apart from the task's own files. */
  fingerprint: string;
}

const MOST_LOCATED = 200;

export async function assess(project: Project, task: Task, options: SubjectOptions = {}): Promise<Assessment> {
  const agreement = await findAgreement(project, task, options);
  const { work, contract, source, edits, unreviewedFiles, request, agreed, proposed } = agreement;
  // Kept proof is no part of the work: writing it leaves a pass current, and no model is sent it.
  const proof = work.changes.flatMap(({ path, oldPath = "" }) => [path, oldPath]).filter(isProofPath);
  const withheld = [...withheldFiles(agreement.ownFiles, agreement.agreed), ...proof];
  const added = new Set(work.changes.flatMap(({ path, status }) => (status === "added" ? [path] : [])));
  const newTasks = project.tasks.filter(
    ({ file, isReference }) => added.has(file) && file !== agreement.task.file && !isReference,
  );
  const newTaskFiles = newTasks.flatMap(({ ownFiles }) => ownFiles.filter((path) => added.has(path)));
  const scope = checkScope(contract, work.changes, withheld, packageFolder(agreement.task.file), newTaskFiles);
  const otherTasks = [...editsToOtherTasks(agreement), ...(await editsToNewTasks(project, newTasks))];
  const place = { file: agreement.task.file, line: agreement.task.line };
  // In a task file the prose is where agents keep notes. In a request it is what was asked for.
  const reworded = say("The request's text has changed. It is verified as it was until a person accepts that.");
  const ofRequest = request && [
    ...describeRequest(request, agreed),
    ...(changedProse(agreed, proposed).length > 0 ? [reworded] : []),
    ...(agreement.unreadPlan ? [say("{0} has changed since it was last read.", agreement.unreadPlan)] : []),
  ];
  const checks = [
    await atFirstChangedLines(scope.check, work),
    await checkTests(work),
    checkContract({ source, edits, place, unreviewedFiles, ofRequest, otherTasks }),
  ];
  const fingerprint = await fingerprintWork(agreement, withheld);
  return {
    ...agreement,
    withheld,
    changes: scope.changes,
    fingerprint,
    checks: checks.map((check) => withIds(check, work, fingerprint)),
  };
}

/** A finding about a changed file is the same finding while that file is. Any other lasts only as long as the whole work. */
export function withIds(check: Check, { changes }: Work, fingerprint: string): ReportedCheck {
  const blobs = new Map(changes.map(({ path, blob }) => [path, blob]));
  const findings = check.findings.map((finding) => {
    const content =
      check.id === "commands" || check.id === "regressions" ? fingerprint : (blobs.get(finding.file) ?? fingerprint);
    return {
      ...finding,
      id: digest([check.id, finding.rule, finding.file, finding.line, finding.message, content]).slice(0, 10),
    };
  });
  return { ...check, findings };
}

export async function atFirstChangedLines(check: Check, work: Work): Promise<Check> {
  if (check.findings.length === 0) return check;
  const patches = await work.patches(check.findings.slice(0, MOST_LOCATED).map(({ file }) => file));
  const findings = check.findings.map((finding) => ({
    ...finding,
    line: finding.side ? 1 : firstChangedLine(patches.get(finding.file) ?? ""),
  }));
  return { ...check, findings };
}

function editsToOtherTasks({ project, task, baseTasks }: Agreement): Problem[] {
  const ids = new Set(baseTasks.map(({ id }) => id));
  const current = new Map<string, Task[]>();
  for (const each of project.tasks) if (ids.has(each.id)) current.set(each.id, [...(current.get(each.id) ?? []), each]);
  return baseTasks.flatMap((was) => {
    const namesakes = current.get(was.id) ?? [];
    if (was.criteria.length === 0 || isSameTask(was, task, namesakes)) return [];
    const now = namesakes.find((each) => isSameTask(was, each, namesakes));
    if (!now) return [{ file: was.file, line: 1, message: `The branch also removed the task ${was.id}.` }];
    return findLoosening(toContract(was, {}), now);
  });
}

/** A task that the base lacks may still have been handed off, accepted or verified on this branch. */
async function editsToNewTasks(project: Project, tasks: Task[]): Promise<Problem[]> {
  const line = lazyLine(project);
  const problems: Problem[] = [];
  for (const task of tasks) {
    const record = await findRecord(project, task, line);
    if (record) problems.push(...findLoosening({ ...record.contract, steering: {} }, task));
  }
  return problems;
}

function findLoosening(agreed: Contract, now: Task): Problem[] {
  const edit = compareContracts(agreed, toContract(now, {}), now).find(loosens);
  return edit
    ? [{ file: edit.file, line: edit.line, message: `The branch also edited the contract of ${now.id}.` }]
    : [];
}

async function fingerprintWork({ work, ownFiles }: Agreement, withheld: string[]): Promise<string> {
  // Where the task's own file is the deliverable, its words count and its ticks do not.
  const deliverables = await work.files.read(ownFiles.filter((path) => !withheld.includes(path)));
  const entries = work.changes
    .flatMap(({ path, oldPath, mode, blob }) => [[path, mode, blob], ...(oldPath ? [[oldPath, "", ""]] : [])])
    .filter(([path = ""]) => !withheld.includes(path) && !deliverables.has(path));
  const texts = [...deliverables].map(([path, bytes]) => [path, withoutTicks(decodeText(bytes))]);
  return digest([work.baseline.commit, entries.sort(), texts, ...(work.baseline.pulled ?? [])]);
}
