import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../../domain/errors";
import { oneLine } from "../../domain/text";
import { plainVerdictLook } from "../rows/looks";
import type { Services } from "../services";
import { fileUri, notify } from "../ui";
import { type Argument, answered, ask, chooseRoot, chooseRow, chooseTask, freshState, pick } from "./choices";
import { confirmNetwork, describeEdits } from "./questions";

export async function signOff(services: Services, argument: Argument): Promise<void> {
  const {
    root,
    key,
    run = "",
    criterion,
    decided,
    axis,
  } = await chooseRow(services, argument, "signable", t("Sign off which criterion?"));
  const { standing } = await services.workspace.ensure({ root, key });
  const text = axis ?? standing?.criteria[(criterion ?? 0) - 1]?.text ?? "";
  const reason = await ask(t("Sign off: {0}", text), {
    prompt: t("What did you check? It is recorded with your name, apart from a pass."),
  });
  await services.process.engine.signOff({ root, key }, run, axis ?? decided ?? 0, reason);
  await services.workspace.load({ root, key });
}

export async function waive(services: Services, argument: Argument): Promise<void> {
  const { root, key, finding = "" } = await chooseRow(services, argument, "waivable", t("Waive which finding?"));
  const reason = await ask(t("Waive this finding"), {
    prompt: t("Why is it acceptable? The waiver lasts until the file changes."),
  });
  await services.process.engine.waive({ root, key }, finding, reason);
  await services.workspace.load({ root, key });
}

export async function overrule(services: Services, argument: Argument): Promise<void> {
  const {
    root,
    key,
    run = "",
    decided,
    axis,
  } = await chooseRow(services, argument, "judged", t("Which verdict is wrong?"));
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
  const { right } = axis
    ? await pick(t("What is the right score?"), scores)
    : await pick(t("What is the right verdict?"), verdicts);
  const which = axis ?? decided ?? 0;
  await engine.checkOverruling({ root, key }, run, { which, right });
  const reason = await ask(t("What did the verifier miss or misjudge?"));
  const { keepExample } = await pick(t("Keep it as an example for later runs?"), [
    { label: t("Only correct this verdict"), keepExample: false },
    {
      label: t("Keep it as an example"),
      detail: t("Adds a file under .taskverify/examples/ that every later verifier is shown."),
      keepExample: true,
    },
  ]);
  const { example } = await engine.overrule({ root, key }, run, { which, right, reason, keepExample });
  if (example) await vscode.window.showTextDocument(fileUri(root, example));
  await services.workspace.refresh(root);
}

/** One click for criteria that are merely new. What would take a person's word is shown first. */
export async function acceptContract(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const { standing, obstacle } = await services.workspace.ensure(ref);
  if (!standing) throw new UserError("misuse", obstacle ?? "");
  const shown = await services.process.engine.editsAt(ref, standing.base);
  if (shown.isWorthAsking) {
    const question = t("Make these edits the agreed contract of {0}?", oneLine(ref.key));
    await answered(
      vscode.window.showWarningMessage(question, { modal: true, detail: describeEdits(shown) }, t("Accept")),
    );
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
  await ((await confirmNetwork(uses)) ? engine.answerNetwork(root, uses, true) : engine.revokeNetwork(root));
}
