import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../../domain/errors";
import type { Services } from "../services";
import { type Argument, chooseTask, findSubject } from "./choices";
import { openTarget } from "./targets";

export async function showReport(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const run = findSubject(argument)?.run ?? (await services.workspace.ensure(ref)).standing?.report?.id;
  if (!run) throw new UserError("no-run", t("{0} has not been verified yet.", ref.key));
  await openTarget(services, ref, { kind: "report", run });
}

/** Copies the run as Markdown for a pull request, and shows what was copied. */
export async function exportMarkdown(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const markdown = await services.process.engine.markdown(ref, findSubject(argument)?.run, "export");
  await vscode.window.showTextDocument(services.documents.hold(`${ref.key}.md`, markdown));
  await vscode.env.clipboard.writeText(markdown);
  vscode.window.setStatusBarMessage(`$(clippy) ${t("Copied to the clipboard")}`, 5000);
}
