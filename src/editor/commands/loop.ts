import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { inOwnLanguage } from "../rows/core-messages";
import type { TaskRef } from "../rows/state";
import type { Services } from "../services";
import { notify, settings } from "../ui";
import { type Argument, answered, ask, chooseRow, chooseTask, freshState, pick, saveTyping } from "./choices";
import { askNetwork, askWording, inSandbox } from "./questions";

export async function loop(services: Services, argument: Argument): Promise<void> {
  const { jobs, process, workspace, sidebar, verifiers, log } = services;
  const ref = await chooseTask(services, argument);
  const { task, standing } = await freshState(services, ref);
  const request = await askRequest(services, ref, task.rubric !== undefined);
  if (standing) await askWording(services, ref, standing);
  const { stop, outcome } = await jobs.run(ref, async (begin) => {
    workspace.choose(ref);
    sidebar.reveal(ref).catch((error: Error) => log.warn(error.message));
    const job = await verifiers.job();
    await askNetwork(services, ref);
    const ended = await inSandbox(job, (allowed) => process.engine.loop({ ...allowed, id: begin() }, ref, request));
    await workspace.load(ref, true);
    return ended;
  });
  if (!stop || stop.reason === "cancelled") return;
  notify(outcome === "ERROR" ? "error" : "info", `${ref.key}: ${inOwnLanguage(stop.message, stop.phrase)}`, {
    [t("Show")]: ["taskverify.showTask", ref],
  });
}

export async function restoreRound(services: Services, argument: Argument): Promise<void> {
  const { root, key, round } = await chooseRow(services, argument, "round", t("Go back to which round?"));
  if (!round) return;
  const detail = t(
    "Your files become what they were then. Commits and the index stay as they are, and a patch that undoes this is kept.",
  );
  await answered(
    vscode.window.showWarningMessage(t("Go back to round {0}?", round.number), { modal: true, detail }, t("Go back")),
  );
  await saveTyping(services, { root, key });
  const undo = await services.process.engine.restoreRound({ root, key }, round.loop, round.number);
  notify(
    "info",
    undo ? t("The files are restored. To undo it, run: {0}", `git apply "${undo}"`) : t("The files are that already."),
  );
  await services.workspace.refresh(root);
}

/** The agent's rounds are most of the bill, so they are what the person is asked to set. */
async function askRequest(
  { process }: Services,
  ref: TaskRef,
  hasRubric: boolean,
): Promise<{ generator: string; rounds: number; budgetUsd?: number }> {
  const defaults = await process.engine.loopDefaults(hasRubric);
  const own = settings().get<string>("loop.command")?.trim();
  const choice = await pick<vscode.QuickPickItem & { generator?: string }>(
    t("Which agent should work on {0}? It will edit your files.", ref.key),
    [
      ...(own ? [{ label: t("Your command"), detail: own, generator: own }] : []),
      ...Object.entries(defaults.presets).map(([generator, { label, command }]) => ({
        label,
        detail: command,
        generator,
      })),
      { label: t("Another command…") },
    ],
  );
  const generator =
    choice.generator ??
    (await ask(t("A shell command"), {
      prompt: t("It runs in the repository, and gets the brief on standard input."),
    }));
  const budgetUsd = settings().get<number>("loop.budgetUsd");
  const rounds = await ask(t("At most how many rounds?"), {
    value: String(defaults.rounds),
    prompt: t(
      "Each round runs the agent and a fresh verifier. The loop also stops at {0} of reported cost.",
      `$${budgetUsd}`,
    ),
    validateInput: (text) => (/^[1-9]\d{0,2}$/.test(text.trim()) ? undefined : t("Give a whole number from 1 to 999.")),
  });
  return { generator, rounds: Number(rounds), budgetUsd };
}
