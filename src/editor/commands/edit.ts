import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { asWords } from "../../reports/markup";
import type { TaskEdit } from "../../workflow";
import { lintWording } from "../../workflow";
import { inOwnLanguage } from "../rows/core-messages";
import type { TaskRef } from "../rows/state";
import type { Subject } from "../rows/tree-row";
import type { Services } from "../services";
import { inert, NothingToDo } from "../ui";
import {
  type Argument,
  answered,
  ask,
  chooseCriterion,
  chooseTask,
  findSubject,
  freshState,
  pick,
  saveTyping,
} from "./choices";
import { BREAK, joinEntries, splitEntries } from "./typed-lists";

export async function addCriterion(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const written = findSubject(argument)?.written;
  const text = await askWording(t("Add a criterion to {0}", ref.key), "");
  await change(services, ref, { kind: "add", text, after: written?.id }, written);
}

export async function rewordCriterion(services: Services, argument: Argument): Promise<void> {
  const { ref, written } = await chooseCriterion(services, argument);
  const text = await askWording(t("Reword criterion {0}", written.id), written.text);
  await change(services, ref, { kind: "reword", criterion: written.id, text }, written);
}

export function moveCriterionUp(services: Services, argument: Argument): Promise<void> {
  return move(services, argument, -1);
}

export function moveCriterionDown(services: Services, argument: Argument): Promise<void> {
  return move(services, argument, 1);
}

export async function deleteCriterion(services: Services, argument: Argument): Promise<void> {
  const { ref, written } = await chooseCriterion(services, argument);
  await change(services, ref, { kind: "delete", criterion: written.id }, written);
}

/** The menu behind a criterion's "More…" lens. */
export async function criterionActions(_: Services, subject: Subject): Promise<void> {
  const { command } = await pick(asWords(subject.written?.text ?? "", 100), [
    { label: `$(play) ${t("Verify this criterion")}`, command: "verifyCriterion" },
    { label: `$(sparkle) ${t("Sharpen")}`, command: "sharpenCriterion" },
    { label: `$(add) ${t("Add a criterion below")}`, command: "addCriterion" },
    { label: `$(arrow-up) ${t("Move up")}`, command: "moveCriterionUp" },
    { label: `$(arrow-down) ${t("Move down")}`, command: "moveCriterionDown" },
    { label: `$(trash) ${t("Delete")}`, command: "deleteCriterion" },
  ]);
  await vscode.commands.executeCommand(`taskverify.${command}`, subject);
}

export async function editScope(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const { task } = await freshState(services, ref);
  const scope = await askEntries(t("Scope (1 of 2): what may change"), task.scope);
  const outOfScope = await askEntries(t("Out of scope (2 of 2): what must stay as it is"), task.outOfScope);
  await change(services, ref, { kind: "set-scope", scope, outOfScope });
}

export async function scopeFromDiff(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const { task } = await freshState(services, ref);
  const scope = await services.process.engine.scopeOfDiff(ref);
  if (scope.length === 0) throw new NothingToDo(t("No file has changed yet, so there is no scope to take."));
  await change(services, ref, { kind: "set-scope", scope, outOfScope: task.outOfScope });
}

async function move(services: Services, argument: Argument, by: number): Promise<void> {
  const { ref, written } = await chooseCriterion(services, argument);
  const to = written.id + by;
  const { task } = await services.workspace.ensure(ref);
  if (to >= 1 && to <= task.criteria.length)
    await change(services, ref, { kind: "move", criterion: written.id, to }, written);
}

async function change(services: Services, ref: TaskRef, edit: TaskEdit, meant?: Subject["written"]): Promise<void> {
  await saveTyping(services, ref);
  await services.ownEdits.apply(ref, await services.process.engine.previewEdit(ref, edit, meant));
}

/** The lint speaks up as the person types, and never stands in their way. */
async function askWording(title: string, value: string): Promise<string> {
  const text = await ask(title, {
    value: value.replaceAll("\n", BREAK),
    placeHolder: t("One claim that someone could observe to be true or false"),
    validateInput(typed) {
      if (!typed.trim()) return t("Type something, or press Escape.");
      const fault = lintWording(typed);
      return (
        fault && {
          message: inert(inOwnLanguage(fault.message, fault.phrase)),
          severity: vscode.InputBoxValidationSeverity.Warning,
        }
      );
    },
  });
  return text.replaceAll(BREAK, "\n");
}

async function askEntries(title: string, entries: string[]): Promise<string[]> {
  const value = joinEntries(entries);
  const prompt = t("Globs or prose, divided by semicolons");
  const typed = await answered(
    vscode.window.showInputBox({ title, value, prompt, placeHolder: "src/export/**; test/**", ignoreFocusOut: true }),
  );
  return typed === value ? entries : splitEntries(typed);
}
