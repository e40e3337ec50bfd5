import { posix } from "node:path";
import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { errorMessage } from "../domain/errors";
import type { FileEvidence } from "../domain/report";
import { oneLine, plainText } from "../domain/text";
import { placesIn } from "../reports/output-links";
import type { EngineProcess } from "./engine-process";
import { outputText } from "./rows/evidence";
import type { TaskRef } from "./rows/state";
import type { Subject, Target } from "./rows/tree-row";
import { fileUri, throttled } from "./ui";
import type { Workspace } from "./workspace";

const SCHEME = "taskverify";
const MOST_HELD = 50;

/** What a read-only document shows. It stands in the URI, so that the document outlives a reload. */
type Content =
  | { kind: "cited"; ref: TaskRef; run: string; file: FileEvidence }
  | { kind: "output"; ref: TaskRef; run: string; step: number }
  | { kind: "report"; ref: TaskRef; run?: string }
  | { kind: "base"; root: string; base: string; file: string }
  | { kind: "held"; id: string; ref?: TaskRef };

/** Read-only documents: verified copies, the base's files, recorded output, reports and proposals. */
export class Documents implements vscode.Disposable {
  private readonly held = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly owned = vscode.Disposable.from(
    this.changed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.changed.event,
      provideTextDocumentContent: (uri) =>
        this.textOf(parseContent(uri)).catch((error: unknown) => plainText(errorMessage(error))),
    }),
    vscode.languages.registerDocumentLinkProvider({ scheme: SCHEME }, { provideDocumentLinks: linksIn }),
  );

  private readonly refresh = throttled(() => this.refreshReports(), 500);
  private readonly listener: vscode.Disposable;

  constructor(
    private readonly process: EngineProcess,
    workspace: Workspace,
  ) {
    this.listener = workspace.onDidChange(this.refresh);
  }

  dispose(): void {
    vscode.Disposable.from(this.owned, this.refresh, this.listener).dispose();
  }

  /** Sign-offs and staleness change what a report says. */
  private refreshReports(): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === SCHEME && parseContent(uri).kind === "report") this.changed.fire(uri);
    }
  }

  /** A document of the given text. With `ref`, each `file:line` in it is a link into that task's repository. */
  hold(name: string, text: string, ref?: TaskRef): vscode.Uri {
    const id = [...this.held].find(([, other]) => other === text)?.[0] ?? crypto.randomUUID();
    this.held.set(id, text);
    if (this.held.size > MOST_HELD) this.held.delete(this.held.keys().next().value ?? "");
    return uriFor(name, { kind: "held", id, ref: ref && { root: ref.root, key: ref.key } });
  }

  private async textOf(content: Content): Promise<string> {
    const { engine } = this.process;
    switch (content.kind) {
      case "cited":
        return (
          (await engine.citedText(content.ref, content.run, content.file)) ?? t("This run kept no copy of the file.")
        );
      case "output":
        return outputText(await engine.commandRun(content.ref, content.run, content.step));
      case "report":
        return engine.markdown(content.ref, content.run, "reading");
      case "base":
        return engine.baseText(content.root, content.base, content.file);
      case "held":
        return this.held.get(content.id) ?? t("This text is no longer held. Open it again.");
    }
  }
}

export function citedUri({ root, key }: TaskRef, run: string, { path, side }: FileEvidence): vscode.Uri {
  const { name, ext } = posix.parse(path);
  const file = { path, side, line: 1, endLine: 1 };
  return uriFor(`${t("{0} (as verified)", name)}${ext}`, { kind: "cited", ref: { root, key }, run, file });
}

export function outputUri({ root, key }: TaskRef, run: string, step: number, command: string): vscode.Uri {
  return uriFor(`${oneLine(command, 60)}.log`, { kind: "output", ref: { root, key }, run, step });
}

/** Without `run` it is the task's result, and follows it. */
export function reportUri(name: string, { root, key }: TaskRef, run?: string): vscode.Uri {
  return uriFor(name, { kind: "report", ref: { root, key }, run });
}

/** The task and the run of the report in the active tab. */
export function findOpenReport(): Subject | undefined {
  const { uri } = (vscode.window.tabGroups.activeTabGroup.activeTab?.input ?? {}) as { uri?: vscode.Uri };
  const content = uri?.scheme === SCHEME ? parseContent(uri) : undefined;
  return content?.kind === "report" ? { ...content.ref, run: content.run } : undefined;
}

export function baseUri(root: string, base: string, file: string): vscode.Uri {
  const { name, ext } = posix.parse(file);
  return uriFor(`${t("{0} (base)", name)}${ext}`, { kind: "base", root, base, file });
}

function uriFor(name: string, content: Content): vscode.Uri {
  const query = Buffer.from(JSON.stringify(content)).toString("base64url");
  return vscode.Uri.from({ scheme: SCHEME, path: `/${oneLine(name).replace(/[\\/]/g, "∕")}`, query });
}

function parseContent(uri: vscode.Uri): Content {
  return JSON.parse(Buffer.from(uri.query, "base64url").toString());
}

/** Only files that exist in the repository become links. */
async function linksIn(document: vscode.TextDocument): Promise<vscode.DocumentLink[]> {
  const content = parseContent(document.uri);
  const ref = content.kind === "output" || content.kind === "held" ? content.ref : undefined;
  if (!ref) return [];
  const known = new Map<string, boolean>();
  const links: vscode.DocumentLink[] = [];
  for (const { start, end, paths, line } of placesIn(document.getText())) {
    for (const path of paths) {
      if (!known.has(path)) known.set(path, await isFile(fileUri(ref.root, path)));
      if (!known.get(path)) continue;
      const target: Target =
        content.kind === "output"
          ? { kind: "cited", run: content.run, file: { path, line, endLine: line } }
          : { kind: "line", file: path, line };
      const query = JSON.stringify([ref satisfies Subject, target]);
      const range = new vscode.Range(document.positionAt(start), document.positionAt(end));
      const uri = vscode.Uri.from({ scheme: "command", path: "taskverify.open", query: encodeURIComponent(query) });
      links.push({ range, target: uri, tooltip: t("Open") });
      break;
    }
  }
  return links;
}

async function isFile(uri: vscode.Uri): Promise<boolean> {
  return vscode.workspace.fs.stat(uri).then(
    ({ type }) => (type & vscode.FileType.File) !== 0,
    () => false,
  );
}
