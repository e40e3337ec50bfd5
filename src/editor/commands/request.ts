import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { errorMessage, UserError } from "../../domain/errors";
import type { Outcome } from "../../domain/report";
import { oneLine } from "../../domain/text";
import type { Spent } from "../../domain/usage";
import type { RequestInput } from "../../workflow";
import { inOwnLanguage } from "../rows/core-messages";
import type { TaskRef } from "../rows/state";
import type { Services } from "../services";
import { notify } from "../ui";
import { askRequest } from "./ask-request";
import { type Argument, askBase, askInDialog, chooseRoot, chooseTask, saveTyping } from "./choices";
import { withToast } from "./toast";
import { verifyTask } from "./verify";

/** `input` is given when the command is tried again, once a tracker is connected. */
export async function verifyBranch(
  services: Services,
  argument: Argument,
  input?: RequestInput,
): Promise<Outcome | undefined> {
  const taken = await take(services, argument, "verifyBranch", input);
  return taken && verifyTask(services, taken.ref, taken.base, taken.spent);
}

/** Like `verifyBranch`, but opens the criteria for the person to edit first. */
export async function addRequest(services: Services, argument: Argument, input?: RequestInput): Promise<void> {
  const taken = await take(services, argument, "addRequest", input);
  if (!taken) return;
  await services.sidebar.reveal(taken.ref);
  await vscode.commands.executeCommand("taskverify.openTask", taken.ref);
}

export async function forgetRequest(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  if (services.workspace.summaryOf(ref)?.isRequest)
    await askInDialog(
      t("Forget {0} and your edits to it?", oneLine(ref.key)),
      [t("Every branch that shares it loses it.")],
      t("Forget"),
    );
  await services.process.engine.forgetRequest(ref);
  await services.workspace.refresh(ref.root);
}

export async function connectTracker({ trackers }: Services, retry?: unknown): Promise<void> {
  if ((await trackers.connect()) && Array.isArray(retry))
    await vscode.commands.executeCommand(retry[0], ...retry.slice(1));
}

interface Taken {
  ref: TaskRef;
  base?: string;
  spent?: Spent;
}

async function take(
  services: Services,
  argument: Argument,
  command: "verifyBranch" | "addRequest",
  given?: RequestInput,
): Promise<Taken | undefined> {
  const { jobs, process, trackers, verifiers, workspace } = services;
  const root = await chooseRoot(services, argument);
  const expectsWork = command === "verifyBranch";
  const input = given ?? (await askRequest(services, root, expectsWork ? t("Verify this branch") : t("Add a request")));
  const pending = { root, key: "" };
  const attempt = async (base?: string): Promise<Taken> => {
    const { key, notices, spent } = await withToast(services, pending, t("Reading the request"), () =>
      jobs.run(pending, async (begin) => {
        await saveTyping(services, pending);
        const [job, credentials] = await Promise.all([verifiers.job(), trackers.credentials()]);
        return process.engine.takeRequest({ ...job, id: begin() }, root, input, { credentials, base, expectsWork });
      }),
    );
    for (const { message, phrase } of notices) notify("warning", inOwnLanguage(message, phrase));
    await workspace.refresh(root);
    return { ref: { root, key }, base, spent };
  };
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const message = inOwnLanguage(errorMessage(error), error.phrase);
    if (error.code === "unknown-base") return attempt(await askBase(services, pending, message));
    if (error.code !== "no-token" && error.code !== "no-issue") throw error;
    const retry = [`taskverify.${command}`, { root }, input];
    notify("error", message, { [t("Connect an issue tracker")]: ["taskverify.connectTracker", retry] });
    return undefined;
  }
}
