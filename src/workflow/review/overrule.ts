import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { normalizeWording } from "../../contract/contract";
import { EXAMPLES_FOLDER, examplePath, exampleText } from "../../contract/steering";
import type { Contract } from "../../domain/contract";
import { UserError } from "../../domain/errors";
import { SETTINGS_FOLDER } from "../../domain/paths";
import type { AxisRow, Overrule, Report, Row } from "../../domain/report";
import { Verdict } from "../../domain/submission";
import type { Task } from "../../domain/task";
import { plainText } from "../../domain/text";
import { canOverrule, workKey } from "../../gate/decisions";
import { citedFailures } from "../../gate/outcome";
import { userName } from "../../git";
import { patchOfTree } from "../../git/diff";
import { addOverrule } from "../../store/decisions";
import { ifMissing } from "../../store/records";
import { readRun } from "../../store/runs";
import { acceptSteeringFiles } from "../agreement/accept";
import { type Agreement, findAgreement } from "../agreement/agreement";
import { MOST_STEERING_BYTES } from "../agreement/steering";
import { diskReader, writeChanges } from "../authoring/task-changes";
import type { Project } from "../project/project";

export interface OverruleRequest {
  /** A criterion's id or an axis's name. */
  which: number | string;
  /** The right verdict or, for an axis, the right score. */
  right: Verdict | number;
  reason: string;
  /** Also writes it to .taskverify/examples/, for every later run to learn from. */
  keepExample?: boolean;
}

export interface Overruled {
  /** The example's path in the repository. Writing it changes the contract, so the run is then stale. */
  example: string | undefined;
  /** False if the verified work is too large or no longer in the cache, so that `eval` cannot repeat the run. */
  isRepeatable: boolean;
}

const LONGEST_REASON = 4000;
const LARGEST_PATCH = 20_000_000;

/** "This verdict is wrong." The run may be stale, as faults often come to light later. Only for a person. */
export async function overrule(
  project: Project,
  task: Task,
  shown: Report,
  request: OverruleRequest,
): Promise<Overruled> {
  const { repository } = project;
  const { from } = checkOverrule(shown, request);
  // What is shown may carry an earlier overrule, and the record is about what the verifier said.
  const stored = await readRun(repository, { id: from?.run ?? shown.id, task });
  const report = stored ?? shown;
  const row = findRow(report, (stored && from?.criterion) ?? request.which);
  const right: Overrule = {
    ...rightAnswer(row, request.right),
    said: row.verdict,
    reason: plainText(request.reason).trim(),
    by: await userName(repository),
    at: new Date().toISOString(),
  };
  const work = workKey(report);
  const agreement = await findAgreement(project, task);
  const file = examplePath(report.task.id, row, work);
  const before = await diskReader(project)(file);
  const example = request.keepExample || before !== undefined ? file : undefined;
  if (example) {
    const after = exampleText(report, row, right);
    await checkRoom(agreement, after);
    await writeChanges(project, [{ file, before, after }]);
    await acceptSteeringFiles(await findAgreement(project, task), [file]);
  }

  const { base: commit, baseLabel: label, baseHow: how } = report.subject;
  const patch = await patchOfTree(repository, report.subject, { except: EXAMPLES_FOLDER, maxBytes: LARGEST_PATCH });
  const record = {
    formatVersion: 1 as const,
    ...right,
    task: report.task,
    run: report.id,
    ...("axis" in row ? { axis: row.axis } : { criterion: row.text }),
    note: row.note,
    work,
    base: { commit, label, how },
    contract: asVerified(agreement.contract, report),
  };
  await addOverrule(repository, record, patch);
  return { example, isRepeatable: patch !== undefined };
}

/** Throws what `overrule` would for this request, so that a face can refuse it before it asks anything. */
export function checkOverrule(report: Report, { which, right, reason }: OverruleRequest): Row | AxisRow {
  const row = findRow(report, which);
  if (!canOverrule(row)) {
    throw new UserError(
      "misuse",
      `No model judged ${nameRow(row)} in this run, so there is nothing to overrule; mend what its note names, or sign it off.`,
    );
  }
  const { verdict, score } = rightAnswer(row, right);
  if (verdict !== "fail" && row.verdict === "fail" && citedFailures(row, report.ledger).length > 0)
    throw new UserError("misuse", `That criterion fails because its own check failed; mend the work or the check.`);
  if ("axis" in row ? score === row.score : verdict === (row.overruled?.verdict ?? row.verdict))
    throw new UserError("misuse", `That is what ${nameRow(row)} has already; give the right one.`);
  if (!plainText(reason).trim() || reason.length > LONGEST_REASON)
    throw new UserError("misuse", `Say what the verifier missed or misjudged, in 1 to ${LONGEST_REASON} characters.`);
  return row;
}

function findRow({ criteria, rubric }: Report, which: number | string): Row | AxisRow {
  const row = criteria.find(({ id }) => id === which) ?? rubric?.axes.find(({ axis }) => axis === which);
  if (row) return row;
  const axes = rubric ? `, or one of ${rubric.axes.map(({ axis }) => axis).join(", ")}` : "";
  throw new UserError("misuse", `This run has no criterion ${which}; choose from 1 to ${criteria.length}${axes}.`);
}

function rightAnswer(row: Row | AxisRow, right: Verdict | number): Pick<Overrule, "verdict" | "score"> {
  if ("axis" in row) {
    if (typeof right !== "number" || ![1, 2, 3, 4, 5].includes(right))
      throw new UserError("misuse", "An axis takes the right score, a whole number from 1 to 5.");
    return { verdict: right >= row.threshold ? "pass" : "fail", score: right };
  }
  const verdict = Verdict.safeParse(right).data;
  if (!verdict) throw new UserError("misuse", "A criterion takes the right verdict: pass, fail or unverifiable.");
  return { verdict };
}

function nameRow(row: Row | AxisRow): string {
  return "axis" in row ? row.axis : `criterion ${row.id}`;
}

/** Past the limit no task could be verified, and a link would have us write outside the repository. */
async function checkRoom({ project, proposed }: Agreement, text: string): Promise<void> {
  if (Buffer.byteLength(Object.values(proposed.steering).join("") + text) > MOST_STEERING_BYTES)
    throw new UserError("too-large", `There is no room for another example; delete some from ${EXAMPLES_FOLDER}.`);
  for (const folder of [SETTINGS_FOLDER, EXAMPLES_FOLDER.slice(0, -1)]) {
    const stats = await lstat(join(project.repository.root, folder)).catch(ifMissing(undefined));
    if (stats && !stats.isDirectory())
      throw new UserError("bad-file", `${folder} is a link or a file; make it a folder to keep examples in it.`);
  }
}

/** Today's contract with the run's own criteria, which may have been reworded since. */
function asVerified(contract: Contract, { criteria, rubric }: Report): Contract {
  const rows = criteria.filter(({ standing }) => !standing);
  return {
    ...contract,
    criteria: rows.map(
      ({ text }) =>
        contract.criteria.find((each) => normalizeWording(each.text) === normalizeWording(text)) ?? { text },
    ),
    rubric: rubric?.name,
  };
}
