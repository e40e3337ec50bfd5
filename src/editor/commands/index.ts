import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { errorMessage, UserError, type UserErrorCode } from "../../domain/errors";
import { inOwnLanguage } from "../rows/core-messages";
import type { Services } from "../services";
import { NothingToDo, notify, setContext } from "../ui";
import { limitsButton } from "../verifiers";
import { STEP_OF_COMMAND, tickStep } from "../walkthrough";
import * as agent from "./agent";
import * as edit from "./edit";
import * as look from "./look";
import * as models from "./models";
import * as plan from "./plan";
import * as publish from "./publish";
import * as request from "./request";
import * as review from "./review";
import * as setup from "./setup";
import * as verify from "./verify";

type Handler = (services: Services, ...args: never[]) => unknown;

/** Every function that these files export is the command `taskverify.NAME`. */
const HARMLESS: Record<string, Handler> = { ...look, ...models };
const TRUSTED: Record<string, Handler> = {
  ...verify,
  ...review,
  ...edit,
  ...plan,
  ...request,
  ...publish,
  ...agent,
  ...setup,
};

export function registerCommands(services: Services): vscode.Disposable {
  const registered = Object.entries({ ...HARMLESS, ...TRUSTED }).map(([name, handler]) =>
    vscode.commands.registerCommand(`taskverify.${name}`, async (...args: never[]) => {
      // A command that its menus hide can still be invoked.
      if (name in TRUSTED && !vscode.workspace.isTrusted) {
        return notify("warning", t("Trust this workspace to verify its tasks."), {
          [t("Manage trust")]: ["workbench.trust.manage"],
        });
      }
      try {
        const result = await handler(services, ...args);
        // The editor's own event for a command comes for a refused or dismissed one too.
        if (result !== "ERROR") tickStep(STEP_OF_COMMAND[name]);
        return result;
      } catch (error) {
        return explain(error, services.log);
      }
    }),
  );
  const showTrust = (): void => setContext("untrusted", !vscode.workspace.isTrusted);
  showTrust();
  return vscode.Disposable.from(...registered, vscode.workspace.onDidGrantWorkspaceTrust(showTrust));
}

function explain(error: unknown, log: vscode.LogOutputChannel): void {
  if (error instanceof vscode.CancellationError) return;
  if (error instanceof NothingToDo) {
    notify("info", error.message, error.buttons);
    return;
  }
  if (error instanceof UserError) {
    log.warn(error.message);
    notify("error", inOwnLanguage(error.message, error.phrase), buttonsFor(error.code));
    return;
  }
  log.error(error instanceof Error ? error : String(error));
  notify("error", errorMessage(error), buttonsFor());
}

/** There is always one, since the editor cuts a notice with no button to one line, and the fix is at its end. */
function buttonsFor(code?: UserErrorCode): Parameters<typeof notify>[2] {
  if (code === "limit") return limitsButton();
  if (code !== "no-model") return { [t("Show log")]: ["taskverify.showLog"] };
  return { [t("Choose verifier")]: ["taskverify.chooseVerifier"], [t("Set API Key")]: ["taskverify.setApiKey"] };
}
