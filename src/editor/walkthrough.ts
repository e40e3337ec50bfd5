import * as vscode from "vscode";
import { name, publisher } from "../../package.json";
import { setContext } from "./ui";

/** The step of the walkthrough that each command completes. */
export const STEP_OF_COMMAND: Record<string, string> = {
  chooseVerifier: "verifier",
  setApiKey: "verifier",
  useClaudeCode: "verifier",
  verifyTask: "verify",
  verifyBranch: "verify",
  sendFindings: "findings",
};

const done = new Set<string>();

/**
 * The editor hears a step's completion events only once a welcome page has been open in the window, and never catches
 * up, so the step is also marked outright. That command is not part of the editor's API, and may fail.
 */
export function tickStep(step: string | undefined): void {
  if (!step || done.has(step)) return;
  done.add(step);
  setContext("done", step);
  vscode.commands
    .executeCommand("welcome.markStepComplete", `${publisher}.${name}#start#${step}`)
    .then(undefined, () => undefined);
}
