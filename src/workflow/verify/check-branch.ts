import { checkTests } from "../../checks/tests";
import { isProofPath } from "../../contract/proof";
import { type Check, checkFrom, type Finding } from "../../domain/check";
import type { ContractSource } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { digest } from "../../domain/hash";
import { say } from "../../domain/message";
import { SETTINGS_FOLDER } from "../../domain/paths";
import type { ReportedCheck, ScopedChange } from "../../domain/report";
import type { Task } from "../../domain/task";
import { withWaivers } from "../../gate/decisions";
import type { Work } from "../../git";
import { readDecisions } from "../../store/decisions";
import { tasksOfBranch, workOfBranch } from "../agreement/branch-tasks";
import { chooseTask } from "../agreement/choose-task";
import type { Project } from "../project/project";
import { NO_TASK, readWaivers } from "../review/decisions";
import { assess, withIds } from "./assess";

/** What `check` shows. */
export interface Checked {
  work: Work;
  changes: ScopedChange[];
  /** `scope`, `tests` and `contract`, with their waivers. */
  checks: ReportedCheck[];
  /** With no task the hashes are of the base and the work, so that a reviewer's approval still has something to hold. */
  contract: { hash: string; proposedHash: string; source: ContractSource | null };
}

export async function checkTask(project: Project, task: Task, base?: string): Promise<Checked> {
  const assessment = await assess(project, task, { base });
  const { work, changes, hashes, source } = assessment;
  return { work, changes, checks: await readWaivers(assessment), contract: { ...hashes, source } };
}

/** The checks of the diff that need no task. Those that need one say that they did not look. */
export async function checkBranch({ repository }: Project, base?: string): Promise<Checked> {
  const work = await workOfBranch(repository, base);
  const hash = digest([work.baseline.commit, work.tree]);
  const withoutTask = (id: Check["id"], findings: Finding[]): Check => {
    const check = checkFrom(id, say("There is no task to hold the work against."), findings);
    return findings.length > 0 ? check : { ...check, status: "skipped" };
  };
  const checks = [withoutTask("scope", []), await checkTests(work), withoutTask("contract", findSteeringEdits(work))];
  return {
    work,
    contract: { hash, proposedHash: hash, source: null },
    changes: work.changes.map((change) => ({ ...change, scope: "unknown" })),
    checks: withWaivers(
      checks.map((check) => withIds(check, work, hash)),
      await readDecisions(repository, NO_TASK),
    ),
  };
}

/** As `chooseTask`, but undefined where the work has no task. Work that touches several still has to name one. */
export async function chooseTaskIfAny(
  project: Project,
  name: string | undefined,
  base?: string,
): Promise<Task | undefined> {
  if (name === NO_TASK) return undefined;
  try {
    return await chooseTask(project, name, base);
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== "no-task") throw error;
    const { touched, removed } = await tasksOfBranch(project, base);
    if (touched.length + removed.length > 0) throw error;
    return undefined;
  }
}

/** Only a warning: with no task there is nothing to accept, and changing a setting is ordinary work. */
function findSteeringEdits({ changes }: Work): Finding[] {
  const why = say("The branch changed this file, which steers later verifications.");
  return changes.flatMap(({ path, oldPath, status }): Finding[] => {
    const file = [path, oldPath].find((each) => each?.startsWith(`${SETTINGS_FOLDER}/`));
    if (!file || (status === "added" && isProofPath(file))) return [];
    const side = status === "deleted" || file !== path ? { side: "base" as const } : {};
    return [{ severity: "warn", rule: "contract-steering", file, line: 1, ...side, ...why }];
  });
}
