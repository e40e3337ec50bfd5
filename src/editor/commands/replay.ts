import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { replayText, replayWords } from "../rows/replay";
import type { TaskRef } from "../rows/state";
import type { Services } from "../services";
import { notify } from "../ui";
import { allowances } from "../verifiers";
import { type Argument, chooseRow, chooseTask, freshState } from "./choices";
import { inSandbox } from "./questions";

export async function replayEvidence(services: Services, argument: Argument): Promise<void> {
  await replay(services, await chooseTask(services, argument));
}

export async function runCommandAgain(services: Services, argument: Argument): Promise<void> {
  const { root, key, run, step } = await chooseRow(services, argument, "command", t("Run which command again?"));
  await replay(services, { root, key }, run, step === undefined ? undefined : [step]);
}

async function replay(services: Services, ref: TaskRef, run?: string, steps?: number[]): Promise<void> {
  const { jobs, process, documents } = services;
  const results = await jobs.run(ref, async (begin) => {
    await freshState(services, ref);
    const job = { ...allowances(), verifier: { kind: "none" as const } };
    return inSandbox(job, (allowed) => process.engine.replay({ ...allowed, id: begin() }, ref, run, steps));
  });
  await vscode.window.showTextDocument(documents.hold(`${t("{0} replay", ref.key)}.diff`, replayText(results), ref));
  const isBroken = results.some(({ change }) => change === "broke");
  if (isBroken || results.some(({ change }) => change === "recovered"))
    notify(isBroken ? "warning" : "info", replayWords(results), { [t("Verify task")]: ["taskverify.verifyTask", ref] });
}
