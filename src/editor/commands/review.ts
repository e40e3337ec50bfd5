import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../../domain/errors";
import { oneLine } from "../../domain/text";
import { asWords } from "../../reports/markup";
import { findOpenReport } from "../documents";
import { inOwnLanguage } from "../rows/core-messages";
import { replayText, replayWords } from "../rows/history";
import { plainVerdictLook, translated } from "../rows/looks";
import type { TaskRef } from "../rows/state";
import type { Services } from "../services";
import { fileUri, inert, NothingToDo, notify } from "../ui";
import { allowances } from "../verifiers";
import {
  type Argument,
  ask,
  askInDialog,
  chooseRoot,
  chooseRow,
  chooseTask,
  confirmNetwork,
  describeEdits,
  describeUse,
  findSubject,
  freshState,
  inSandbox,
  pick,
} from "./choices";
import { nameReport, openReport } from "./targets";

export async function signOff(services: Services, argument: Argument): Promise<void> {
  const { ref, ...row } = await chooseRow(services, argument, "signable", t("Sign off which criterion?"));
  const { standing } = await services.workspace.ensure(ref);
  const text = row.axis ?? standing?.criteria[(row.criterion ?? 0) - 1]?.text ?? "";
  const reason = await ask(t("Sign off: {0}", asWords(text)), {
    prompt: t("What did you check? It is recorded with your name, apart from a pass."),
  });
  await services.process.engine.signOff(ref, row.run ?? "", row.axis ?? row.decided ?? 0, reason);
  await services.workspace.load(ref);
}

export async function undoSignOff(services: Services, argument: Argument): Promise<void> {
  const { ref, ...row } = await chooseRow(services, argument, "signed", t("Undo which sign-off?"));
  await services.process.engine.undoSignOff(ref, row.run ?? "", row.axis ?? row.decided ?? 0);
  await services.workspace.load(ref);
}

export async function waive(services: Services, argument: Argument): Promise<void> {
  const { ref, finding = "" } = await chooseRow(services, argument, "waivable", t("Waive which finding?"));
  const { standing } = await services.workspace.ensure(ref);
  const found = standing?.checks.flatMap(({ findings }) => findings).find(({ id }) => id === finding);
  if (!found) throw new NothingToDo(t("That finding is gone."));
  const reason = await ask(t("Waive this finding in {0}", `${found.file}:${found.line}`), {
    prompt: `${inert(translated(found), 300)} ${t("Why is it acceptable? The waiver lasts until the file changes.")}`,
  });
  await services.process.engine.waive(ref, finding, reason);
  await services.workspace.load(ref);
}

export async function undoWaiver(services: Services, argument: Argument): Promise<void> {
  const { ref, finding = "" } = await chooseRow(services, argument, "waived", t("Undo which waiver?"));
  await services.process.engine.undoWaiver(ref, finding);
  await services.workspace.load(ref);
}

export async function overrule(services: Services, argument: Argument): Promise<void> {
  const { ref, ...row } = await chooseRow(services, argument, "judged", t("Which verdict is wrong?"));
  const { engine } = services.process;
  const verdicts = (["fail", "pass", "unverifiable"] as const).map((right) => {
    const { icon, word } = plainVerdictLook(right);
    return {
      label: `$(${icon}) ${word}`,
      description: right === "pass" ? t("recorded as your sign-off") : undefined,
      right,
    };
  });
  const scores = [1, 2, 3, 4, 5].map((right) => ({ label: String(right), right }));
  const { right } = row.axis
    ? await pick(t("What is the right score?"), scores)
    : await pick(t("What is the right verdict?"), verdicts);
  const which = row.axis ?? row.decided ?? 0;
  await engine.checkOverruling(ref, row.run ?? "", { which, right });
  const reason = await ask(t("What did the verifier miss or misjudge?"));
  const { keepExample } = await pick(t("Keep it as an example for later runs?"), [
    { label: t("Only correct this verdict"), keepExample: false },
    {
      label: t("Keep it as an example"),
      detail: t("Adds a file under .taskverify/examples/ that every later verifier is shown."),
      keepExample: true,
    },
  ]);
  const { example } = await engine.overrule(ref, row.run ?? "", { which, right, reason, keepExample });
  if (example) await vscode.window.showTextDocument(fileUri(ref.root, example));
  await services.workspace.refresh(ref.root);
}

/** One click for criteria that are merely new. What would take a person's word is shown first. */
export async function acceptContract(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const { standing, obstacle } = await services.workspace.ensure(ref);
  if (!standing) throw new UserError("misuse", obstacle ?? "");
  const shown = await services.process.engine.editsAt(ref, standing.base);
  if (shown.isWorthAsking || shown.isOpenRequest) {
    const question = shown.isWorthAsking
      ? t("Make these edits the agreed contract of {0}?", oneLine(ref.key))
      : t("Accept these criteria of {0}?", oneLine(ref.key));
    await askInDialog(question, describeEdits(shown), t("Accept"));
  }
  await services.process.engine.accept(ref, shown);
  await services.workspace.refresh(ref.root);
}

export async function tickPassed(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  await freshState(services, ref);
  const ticked = await services.process.engine.tickPassed(ref);
  if (ticked === 0) notify("info", t("No passed criterion has an empty box to tick."));
  else await vscode.commands.executeCommand("taskverify.openTask", ref);
}

export async function setNetworkAccess(services: Services, argument: Argument): Promise<void> {
  const root = await chooseRoot(services, argument);
  const { engine } = services.process;
  const uses = await engine.networkUses(root);
  const detail = uses.map((use) => `${use.isGranted ? t("Allowed now.") : t("Offline now.")} ${describeUse(use)}`);
  const isAllowed = await confirmNetwork(detail, uses.some((use) => use.isGranted) ? t("Take it offline") : undefined);
  await (isAllowed ? engine.answerNetwork(root, uses, true) : engine.revokeNetwork(root));
  notify(
    "info",
    isAllowed ? t("These commands may reach the network now.") : t("This repository's commands are offline now."),
  );
}

export async function showReport(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const run = findSubject(argument)?.run;
  if (!run && !(await services.workspace.ensure(ref)).standing?.report)
    throw new NothingToDo(t("{0} has not been verified yet.", ref.key), {
      [t("Verify task")]: ["taskverify.verifyTask", ref],
    });
  await openReport(services, ref, run);
}

/** Copies a row's result or run, or else the report that is open, as Markdown for a pull request, and shows the copy. */
export async function exportMarkdown(services: Services, argument: Argument): Promise<void> {
  const named = argument ?? findOpenReport();
  const [ref, run] = [await chooseTask(services, named), findSubject(named)?.run];
  const markdown = await services.process.engine.markdown(ref, run, "export");
  await vscode.window.showTextDocument(services.documents.hold(nameReport(services, ref, run), markdown));
  await vscode.env.clipboard.writeText(markdown);
  vscode.window.setStatusBarMessage(`$(clippy) ${t("Copied to the clipboard")}`, 5000);
}

export async function replayEvidence(services: Services, argument: Argument): Promise<void> {
  await replay(services, await chooseTask(services, argument));
}

export async function runCommandAgain(services: Services, argument: Argument): Promise<void> {
  const { ref, run, step } = await chooseRow(services, argument, "command", t("Run which command again?"));
  await replay(services, ref, run, step === undefined ? undefined : [step]);
}

/** Writes a passed task's probes into the repository, and shows what became of each criterion. */
export async function keepProof(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const kept = await services.jobs.run(ref, async (begin) => {
    await freshState(services, ref);
    const job = { ...allowances(), verifier: { kind: "none" as const } };
    return inSandbox(job, (allowed) => services.process.engine.keepProof({ ...allowed, id: begin() }, ref));
  });
  const lines = kept.flatMap(({ id, text, files, reasons }) => [
    `${files.length > 0 ? t("Kept") : t("Not kept")}: ${id}. ${oneLine(text)}`,
    ...[...files, ...reasons.map(({ message, phrase }) => inOwnLanguage(message, phrase))].map((line) => `    ${line}`),
  ]);
  const summary = services.documents.hold(`${t("{0} kept proof", ref.key)}.txt`, `${lines.join("\n")}\n`, ref);
  await vscode.window.showTextDocument(summary);
  const [first] = kept.flatMap(({ files }) => files);
  if (!first) return notify("warning", t("Nothing was kept."));
  notify("info", t("Read the kept files and commit them. Once they are on the base, they guard every later branch."), {
    [t("Open")]: ["vscode.open", fileUri(ref.root, first)],
  });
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
