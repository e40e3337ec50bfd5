import { homedir } from "node:os";
import { resolve } from "node:path";
import * as vscode from "vscode";
import { oneLine } from "../domain/text";
import type { Look, Tone } from "./rows/tree-row";

const COLOURS: Record<Tone, string> = {
  good: "taskverify.pass",
  bad: "taskverify.fail",
  open: "taskverify.undecided",
  person: "charts.blue",
  quiet: "descriptionForeground",
};

/** Foreign text for a notification, picker, lens or the status bar, which would make links and icons of some of it. */
export function inert(text: string, limit = 600): string {
  return oneLine(text, limit).replace(/[\]$](?=\()/g, "$&\u200b");
}

export function toIcon({ icon, tone }: Pick<Look, "icon" | "tone">): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, tone && new vscode.ThemeColor(COLOURS[tone]));
}

export function fileUri(root: string, file: string): vscode.Uri {
  return vscode.Uri.file(resolve(root, file));
}

/** Whole lines, which count from 1. */
export function toRange(line: number, endLine = line): vscode.Range {
  return new vscode.Range(Math.max(line - 1, 0), 0, Math.max(endLine - 1, 0), 1_000_000);
}

export function lineStart(line: number): vscode.Range {
  const { start } = toRange(line);
  return new vscode.Range(start, start);
}

function openDocumentAt(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

/** A file as the person sees it, saved or not. Undefined if there is none, though the editor may still hold its old text. */
export async function currentText(uri: vscode.Uri): Promise<string | undefined> {
  const decoded = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
  const saved = await vscode.workspace.fs.readFile(uri).then(decoded, () => undefined);
  const document = openDocumentAt(uri);
  return document && (document.isDirty || saved !== undefined) ? document.getText() : saved;
}

export function setContext(name: string, value: unknown): void {
  void vscode.commands.executeCommand("setContext", `taskverify.${name}`, value);
}

export function settings(resource?: vscode.Uri): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("taskverify", resource);
}

export function readTaskFolders(root: string): string[] {
  const folders = settings(vscode.Uri.file(root)).get<string[] | string>("taskFolders") ?? [];
  return [folders].flat().map((folder) => resolve(root, folder.replace(/^~(?=[\\/])/, homedir())));
}

/** Each button runs a command with its arguments. */
type Buttons = Record<string, [command: string, ...args: unknown[]]>;

/** Ends a command that has nothing to work on. That is nobody's fault, so it is shown as a notice and not as an error. */
export class NothingToDo extends Error {
  constructor(
    message: string,
    readonly buttons: Buttons = {},
  ) {
    super(message);
  }
}

/** Shows a message without waiting for it. */
export function notify(level: "info" | "warning" | "error", message: string, buttons: Buttons = {}): void {
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const show = { info: showInformationMessage, warning: showWarningMessage, error: showErrorMessage }[level];
  void show(inert(message), ...Object.keys(buttons)).then((choice) => {
    const action = choice === undefined ? undefined : buttons[choice];
    return action && vscode.commands.executeCommand(...action);
  });
}

/** Runs `action` once, `delayMs` after the first of any number of calls. */
export function throttled(action: () => void, delayMs: number): (() => void) & vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  const request = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      action();
    }, delayMs);
  };
  return Object.assign(request, { dispose: () => clearTimeout(timer) });
}
