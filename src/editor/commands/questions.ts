import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Base } from "../../domain/change";
import { UserError } from "../../domain/errors";
import { oneLine } from "../../domain/text";
import type { NetworkUse, Review } from "../../workflow";
import type { Job } from "../engine/protocol";
import { inOwnLanguage } from "../rows/core-messages";
import { type TaskRef, taskRefId } from "../rows/state";
import type { Services } from "../services";
import { inert, settings } from "../ui";
import { answered, ask, pick } from "./choices";

const MOST_EDITS_SHOWN = 12;

/** Resolves to a ref, or to undefined for the base that would be found by itself. */
export async function askBase(
  { process }: Services,
  ref: TaskRef,
  title: string,
  offersDefault = false,
): Promise<string | undefined> {
  const suggestions = await process.engine.baseSuggestions(ref);
  const other = { label: `$(edit) ${t("Another branch, tag or commit…")}`, ref: undefined };
  const automatic = { label: `$(git-branch) ${t("The usual base of this branch")}`, ref: undefined };
  const choice = await pick<vscode.QuickPickItem & { ref?: string }>(title, [
    ...(offersDefault ? [automatic] : []),
    ...suggestions.map(({ ref: base, label, phrase }) => ({
      label: `$(git-commit) ${inert(inOwnLanguage(label, phrase))}`,
      ref: base,
    })),
    other,
  ]);
  return choice === other ? ask(t("Compare the work with"), { placeHolder: "main, HEAD~3, v1.2.0" }) : choice.ref;
}

/** Asks which wording to use if the contract was edited, and only once for each wording. */
export async function askWording(
  { process, memory }: Services,
  ref: TaskRef,
  base: string | Base | undefined,
  when: "needsPerson" | "isWorthAsking",
): Promise<void> {
  const shown = await process.engine.editsAt(ref, base);
  const asked = `keptWording:${taskRefId(ref)}`;
  if (!shown[when] || shown.isRemoved || memory.get(asked) === shown.hash) return;
  // The first button answers to Enter, so it is the one that gives nothing up.
  const [keep, accept] = [t("Keep the agreed wording"), t("Use the new wording")];
  const question = t("{0} was edited after it was agreed. Which wording should count?", oneLine(ref.key));
  const answer = await answered(
    vscode.window.showWarningMessage(question, { modal: true, detail: describeEdits(shown) }, keep, accept),
  );
  if (answer === accept) await process.engine.accept(ref, shown);
  else await memory.update(asked, shown.hash);
}

/** A long list is cut short, but a command is never accepted unseen. */
export function describeEdits({ lines }: Review): string {
  const shown = lines.filter(({ isCommand }, index) => isCommand || index < MOST_EDITS_SHOWN);
  const more = lines.length > shown.length ? [t("{0} more", lines.length - shown.length)] : [];
  return [...shown.map(({ message, phrase }) => inOwnLanguage(message, phrase)), ...more].join("\n\n");
}

/** A repository may ask for the network. The person is asked once for each use, and the answer is kept outside it. */
export async function askNetwork({ process }: Services, ref: TaskRef, base?: string | Base): Promise<void> {
  const uses = await process.engine.unansweredNetworkUses(ref, base);
  if (uses.length > 0) await process.engine.answerNetwork(ref.root, uses, await confirmNetwork(uses));
}

export async function confirmNetwork(uses: NetworkUse[]): Promise<boolean> {
  const [allow, refuse] = [t("Allow"), t("Keep it offline")];
  const detail = [...uses.map(describeUse), t("You can change this later with “Set network access”.")];
  const options = { modal: true, detail: detail.join("\n\n") };
  const answer = await answered(
    vscode.window.showWarningMessage(t("Let this repository's commands reach the network?"), options, refuse, allow),
  );
  return answer === allow;
}

function describeUse({ by, command }: NetworkUse): string {
  if (by === "all") return t("The verifier's commands would use it, and could send the repository's files anywhere.");
  return command
    ? t("Its setup command would use it: {0}", oneLine(command))
    : t("Any setup command that its config comes to name would use it.");
}

/** Runs a job in the sandbox. Where there is none, a model's commands run only with the person's consent. */
export async function inSandbox<Result>(
  job: Omit<Job, "id">,
  run: (job: Omit<Job, "id">) => Promise<Result>,
): Promise<Result> {
  try {
    return await run(job);
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== "no-sandbox") throw error;
    const unconfined = { ...job, permissions: { ...job.permissions, noSandbox: true } };
    if (settings().get("sandbox.allowMissing")) return run(unconfined);
    const [pinnedOnly, consent] = [t("Verify without a model"), t("Run without a sandbox")];
    const detail = [
      error.message.replace(/; or allow .*/, "."),
      t(
        "Without one, commands that a model writes run in a copy of the work, with all your rights, files and network.",
      ),
    ];
    const buttons = job.verifier.kind === "none" ? [consent] : [pinnedOnly, consent];
    const answer = await answered(
      vscode.window.showWarningMessage(
        t("There is no sandbox here."),
        { modal: true, detail: detail.join("\n\n") },
        ...buttons,
      ),
    );
    return run(answer === consent ? unconfined : { ...job, verifier: { kind: "none" } });
  }
}
