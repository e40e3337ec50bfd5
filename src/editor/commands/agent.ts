import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { RestorePlan } from "../../domain/loop";
import { oneLine } from "../../domain/text";
import { inOwnLanguage } from "../rows/core-messages";
import type { TaskRef } from "../rows/state";
import type { Services } from "../services";
import { offerBeforeRun } from "../setup";
import { NothingToDo, notify, settings } from "../ui";
import { keyButton } from "../verifiers";
import {
  type Argument,
  ask,
  askInDialog,
  askNetwork,
  askWording,
  chooseRoot,
  chooseRow,
  chooseTask,
  findSubject,
  freshState,
  inSandbox,
  pick,
  saveTyping,
} from "./choices";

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
  if (!brief) {
    const { report } = (await services.workspace.load(ref)).standing ?? {};
    throw report && !report.stale
      ? new NothingToDo(t("No defect was found in {0}, so there is nothing to send.", ref.key))
      : new NothingToDo(t("Nothing is known to be wrong with today's work on {0}; verify it first.", ref.key), {
          [t("Verify task")]: ["taskverify.verifyTask", ref],
        });
  }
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

const FILES_NAMED = 12;
const LAST_COMMAND = "lastLoopCommand";

export async function loop(services: Services, argument: Argument): Promise<void> {
  const { jobs, process, workspace, sidebar, verifiers, log } = services;
  const ref = await chooseTask(services, argument);
  const { task, standing } = await freshState(services, ref);
  const request = await askRequest(services, ref, task.rubric !== undefined);
  await offerBeforeRun(services, ref.root);
  if (standing) await askWording(services, ref, standing.base, "isWorthAsking");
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
    ...keyButton(stop),
    [t("Show")]: ["taskverify.showTask", ref],
  });
}

export async function restoreRound(services: Services, argument: Argument): Promise<void> {
  const { ref, round } = await chooseRow(services, argument, "round", t("Go back to which round?"));
  if (!round) return;
  const { engine } = services.process;
  const preview = (all: boolean): Promise<RestorePlan> =>
    engine.restoreRound(ref, round.loop, round.number, { all, dryRun: true });
  const question =
    round.number === 0 ? t("Go back to the start of the loop?") : t("Go back to round {0}?", round.number);
  await saveTyping(services, ref);
  let plan = await preview(false);
  if (plan.changes.length + plan.left.length + plan.impossible.length === 0)
    return notify("info", t("The files are that already."));
  const [goBack, more] = [t("Go back"), t("Include my other changes…")];
  const buttons = [...(plan.changes.length > 0 ? [goBack] : []), ...(plan.left.length > 0 ? [more] : [])];
  const all = (await askAbout(services, question, plan, buttons)) === more;
  if (all) {
    plan = await preview(true);
    await askAbout(services, question, plan, [goBack]);
  }
  await engine.restoreRound(ref, round.loop, round.number, { all, agreed: listEdited(plan) });
  notify("info", t("The files are restored."), { [t("Undo")]: ["taskverify.undoRestore", ref] });
  await services.workspace.refresh(ref.root);
}

export async function undoRestore(services: Services, argument: Argument): Promise<void> {
  const root = await chooseRoot(services, argument);
  await saveTyping(services, { root, key: "" });
  const plan = await services.process.engine.undoRestore(root, { dryRun: true });
  await askAbout(services, t("Undo going back?"), plan, [t("Undo")]);
  await services.process.engine.undoRestore(root, { agreed: listEdited(plan) });
  await services.workspace.refresh(root);
}

function listEdited({ changes }: RestorePlan): string[] {
  return changes.filter(({ isEdited }) => isEdited).map(({ path }) => path);
}

/** A dialog cannot scroll, so a long list is cut there and is whole in the log. */
function askAbout({ log }: Services, question: string, plan: RestorePlan, buttons: string[]): Promise<string> {
  const having = (action: string, isEdited: boolean): string[] =>
    plan.changes.filter((each) => each.action === action && each.isEdited === isEdited).map(({ path }) => path);
  const groups: [string, string[]][] = [
    [t("Edited since, and will be removed:"), having("remove", true)],
    [t("Edited since, and will be replaced:"), having("replace", true)],
    [t("Will be removed:"), having("remove", false)],
    [t("Will be replaced:"), having("replace", false)],
    [t("Will be brought back:"), [...having("create", true), ...having("create", false)]],
    [t("Left alone, since no loop changed them:"), plan.left],
    [t("Left alone, since they cannot be copied:"), plan.impossible],
  ];
  const lines = groups.flatMap(([title, paths]) => {
    if (paths.length === 0) return [];
    log.info(oneLine(`${title} ${paths.join(", ")}`));
    const rest = paths.length > FILES_NAMED ? [t("and {0} more, which the log lists", paths.length - FILES_NAMED)] : [];
    return `${title} ${[...paths.slice(0, FILES_NAMED).map((path) => oneLine(path, 120)), ...rest].join(", ")}`;
  });
  if (listEdited(plan).length > 0) lines.push(t("The edits made since are saved, and the next Undo brings them back."));
  lines.push(t("Commits, the index and ignored files stay as they are."));
  return askInDialog(question, lines, ...buttons);
}

/** The agent's rounds are most of the bill, so they are what the person is asked to set. */
async function askRequest(
  { process, memory }: Services,
  ref: TaskRef,
  hasRubric: boolean,
): Promise<{ generator: string; rounds: number; budgetUsd?: number }> {
  const defaults = await process.engine.loopDefaults(hasRubric);
  const own = settings().get<string>("loop.command")?.trim();
  const last = memory.get<string>(LAST_COMMAND);
  const choice = await pick<vscode.QuickPickItem & { generator?: string }>(
    t("Which agent should work on {0}? It will edit your files.", ref.key),
    [
      ...(own ? [{ label: t("Your command"), detail: own, generator: own }] : []),
      ...Object.entries(defaults.presets).map(([generator, { label, command }]) => ({
        label,
        detail: command,
        generator,
      })),
      { label: t("Another command…"), detail: last },
    ],
  );
  const generator =
    choice.generator ??
    (await ask(t("A shell command"), {
      value: last,
      prompt: t("It runs in the repository, and gets the brief on standard input."),
    }));
  if (!choice.generator) await memory.update(LAST_COMMAND, generator);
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
