import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../../domain/errors";
import type { TaskRef } from "../rows/state";
import type { Services } from "../services";
import { notify } from "../ui";
import { type Argument, chooseTask, findSubject, freshState, pick, saveTyping } from "./choices";
import { askWording } from "./questions";

const OPEN_CHAT = "workbench.action.chat.open";

type Delivery = (brief: string) => Thenable<unknown>;

/** Freezes the contract and pins the base, but only once the person has said where the brief goes. */
export async function handOff(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const { standing } = await freshState(services, ref);
  if (standing) await askWording(services, ref, standing.base, "isWorthAsking");
  const deliver = await chooseDelivery(
    services,
    ref,
    t("Hand off {0}: freeze its criteria, and send the brief to…", ref.key),
  );
  await deliver(await services.process.engine.handOff(ref));
  services.workspace.choose(ref);
  await services.workspace.refresh(ref.root);
}

/** On a criterion, an axis or a finding it sends that one, and on a task all. */
export async function sendFindings(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const { finding, axis, criterion } = findSubject(argument) ?? {};
  await saveTyping(services, ref);
  const brief = await services.process.engine.findings(ref, finding ?? axis ?? criterion);
  if (!brief)
    throw new UserError(
      "misuse",
      t("Nothing is known to be wrong with today's work on {0}; verify it first.", ref.key),
    );
  await (await chooseDelivery(services, ref, t("Send the findings to…")))(brief);
}

async function chooseDelivery({ documents }: Services, ref: TaskRef, title: string): Promise<Delivery> {
  const hasChat = (await vscode.commands.getCommands(true)).includes(OPEN_CHAT);
  const clipboard: Delivery = async (brief) => {
    await vscode.env.clipboard.writeText(brief);
    notify("info", t("The brief is on the clipboard. Paste it to your coding agent."));
  };
  // The brief is put into the box and not sent, so nothing is spent until the person sends it.
  const chat: Delivery = (query) =>
    vscode.commands.executeCommand(OPEN_CHAT, { query, isPartialQuery: true, mode: "agent" });
  const editor: Delivery = (brief) =>
    vscode.window.showTextDocument(documents.hold(`${t("{0} brief", ref.key)}.md`, brief, ref));
  const { deliver } = await pick(title, [
    { label: `$(clippy) ${t("The clipboard")}`, description: t("for any coding agent"), deliver: clipboard },
    ...(hasChat ? [{ label: `$(comment-discussion) ${t("The editor's chat")}`, deliver: chat }] : []),
    { label: `$(file) ${t("An editor tab")}`, description: t("to read it first"), deliver: editor },
  ]);
  return deliver;
}
