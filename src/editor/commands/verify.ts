import { t } from "@vscode/l10n";
import { UserError } from "../../domain/errors";
import type { Outcome } from "../../domain/report";
import type { Spent, Stop } from "../../domain/usage";
import { REUSED, resultState } from "../../reports/words";
import type { RunRequest } from "../engine/runs";
import { viewCriteria } from "../rows/criteria";
import { outcomeLook, tallyWords, translated } from "../rows/looks";
import { isAtLimit, type TaskRef, type TaskState } from "../rows/state";
import type { Services } from "../services";
import { offerBeforeRun } from "../setup";
import { NothingToDo, notify } from "../ui";
import { keyButton, limitsButton } from "../verifiers";
import {
  type Argument,
  askBase,
  askNetwork,
  askWording,
  chooseRow,
  chooseTask,
  findSubject,
  freshState,
  inSandbox,
} from "./choices";

/** Each of these resolves to the outcome, for other extensions and for key bindings that run several commands. */
type Verified = Promise<Outcome | undefined>;

/** A row's menu passes the selected rows in the place of `base`. */
export async function verifyTask(services: Services, argument: Argument, base?: unknown, spent?: Spent): Verified {
  return verify(services, await chooseTask(services, argument), typeof base === "string" ? { base, spent } : { spent });
}

/** Asks the model even about work that it has judged before. */
export async function verifyAfresh(services: Services, argument: Argument): Verified {
  return verify(services, await chooseTask(services, argument), { force: true });
}

export async function verifyAgainstBase(services: Services, argument: Argument): Verified {
  const ref = await chooseTask(services, argument);
  return verify(services, ref, { base: await askBase(services, ref, t("Which commits hold the work?"), true) });
}

export async function verifyCriterion(services: Services, argument: Argument): Verified {
  const { ref, criterion, written } = await chooseRow(services, argument, "criterion", t("Verify which criterion?"));
  const views = viewCriteria(await freshState(services, ref));
  const id = written ? views.find((view) => view.written?.text === written.text)?.id : criterion;
  if (id === undefined) throw new UserError("busy", t("That criterion has just changed; choose it again."));
  return verify(services, ref, { only: [id] });
}

export async function verifyFailures(services: Services, argument: Argument): Verified {
  const ref = await chooseTask(services, argument);
  const failed = viewCriteria(await freshState(services, ref)).filter(({ row }) => row?.verdict === "fail");
  if (failed.length === 0) throw new NothingToDo(t("No criterion of {0} failed in its last run.", ref.key));
  return verify(services, ref, { only: failed.map(({ id }) => id) });
}

export function cancel({ jobs }: Services, argument: Argument): void {
  const { root, key } = findSubject(argument) ?? {};
  jobs.cancel(root !== undefined && key !== undefined ? { root, key } : undefined);
}

async function verify(services: Services, ref: TaskRef, request: RunRequest): Verified {
  const { jobs, workspace, sidebar, process, verifiers, log } = services;
  const work = async (begin: () => string): Verified => {
    workspace.choose(ref);
    sidebar.reveal(ref).catch((error: Error) => log.warn(error.message));
    const state = await freshState(services, ref);
    if (state.task.criteria.length === 0 && (state.standing?.criteria.length ?? 0) <= 1) throw offerCriteria(ref);
    const base = "base" in request ? request.base : await settleBase(services, ref, state);
    await offerBeforeRun(services, ref.root);
    await askWording(services, ref, base, "needsPerson");
    const job = await verifiers.job();
    await askNetwork(services, ref, base);
    const { outcome, reused, stopped } = await inSandbox(job, (allowed) =>
      process.engine.verify({ ...allowed, id: begin() }, ref, { ...request, base }),
    );
    // The rows of the run before must not come back for a moment between the progress and the result.
    const after = await workspace.load(ref, true);
    if (!reused) announce(services, after, stopped);
    else
      notify("info", translated(REUSED), {
        [t("Ask the model again")]: ["taskverify.verifyAfresh", ref],
      });
    void workspace.refresh(ref.root);
    return outcome;
  };
  return jobs.run(ref, work, request.only);
}

/** The base that the tree shows. With no diff, or no base to be found, the person is asked and nothing is spent. */
async function settleBase(
  services: Services,
  ref: TaskRef,
  { standing, obstacle }: TaskState,
): Promise<RunRequest["base"]> {
  if (standing?.hasWork) return standing.base;
  if (standing)
    return askBase(services, ref, t("Nothing differs from {0}. Which commits hold the work?", standing.base.label));
  if (obstacle?.code === "unknown-base" || obstacle?.code === "too-large")
    return askBase(services, ref, t("Which commits hold the work?"));
  return undefined;
}

function offerCriteria(ref: TaskRef): NothingToDo {
  return new NothingToDo(t("{0} has no acceptance criteria to verify.", ref.key), {
    [t("Add criterion")]: ["taskverify.addCriterion", ref],
    [t("Draft criteria")]: ["taskverify.draftCriteria", ref],
  });
}

/** The tree is where results show. A notification is only for what it does not say, or when it is out of sight. */
function announce({ sidebar }: Services, { root, task: { key }, standing }: TaskState, stopped?: Stop): void {
  const report = standing?.report;
  if (!report || stopped?.reason === "cancelled") return;

  if (stopped) {
    notify(
      "error",
      translated(stopped),
      isAtLimit(stopped)
        ? limitsButton()
        : {
            ...keyButton(stopped),
            [t("Choose verifier")]: ["taskverify.chooseVerifier"],
            [t("Show log")]: ["taskverify.showLog"],
          },
    );
  } else if (!sidebar.isVisible) {
    const word = outcomeLook(resultState(report)).word;
    notify("info", `${key}: ${word} (${tallyWords(report)})`, {
      [t("Show")]: ["taskverify.showTask", { root, key }],
    });
  }
}
