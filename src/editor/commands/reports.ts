import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../../domain/errors";
import { reportUri } from "../documents";
import type { Services } from "../services";
import { type Argument, chooseTask, findSubject } from "./choices";

export async function showReport(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const run = findSubject(argument)?.run;
  if (!run && !(await services.workspace.ensure(ref)).standing?.report)
    throw new UserError("no-run", t("{0} has not been verified yet.", ref.key));
  await vscode.commands.executeCommand("markdown.showPreview", reportUri(ref, run));
}

/** Copies the result, or a run of the history, as Markdown for a pull request, and shows what was copied. */
export async function exportMarkdown(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const markdown = await services.process.engine.markdown(ref, findSubject(argument)?.run, "export");
  await vscode.window.showTextDocument(services.documents.hold(`${ref.key}.md`, markdown));
  await vscode.env.clipboard.writeText(markdown);
  vscode.window.setStatusBarMessage(`$(clippy) ${t("Copied to the clipboard")}`, 5000);
}
