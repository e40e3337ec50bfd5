import * as vscode from "vscode";
import schema from "../../../schemas/task.schema.json";
import { errorMessage } from "../../domain/errors";
import type { Problem } from "../../domain/task";
import type { Reading } from "../engine/documents";
import type { EngineProcess } from "../engine-process";
import type { TaskRef } from "../rows/state";
import { fileUri, throttled } from "../ui";
import type { Workspace } from "../workspace";
import { type Complaint, Diagnostics } from "./problems";

export interface OpenTaskFile extends Reading {
  root: string;
  file: string;
  uri: vscode.Uri;
}

const LARGEST_READ = 2_000_000;
const MOST_VERIFIED_PER_FILE = 10;

/** The task files that are on the screen, read as they are typed. Their lint, and every broken file, go to Problems. */
export class TaskFiles implements vscode.Disposable {
  private files = new Map<string, OpenTaskFile>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly diagnostics = new Diagnostics("taskverify-tasks");
  private readonly owned: vscode.Disposable;
  private reading: Promise<void> = Promise.resolve();

  constructor(
    private readonly process: EngineProcess,
    private readonly workspace: Workspace,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const update = throttled(() => void this.update(), 200);
    let backlogs = workspace.backlogs;
    workspace.keep(() => this.verifiedTasks());
    this.owned = vscode.Disposable.from(
      this.changed,
      this.diagnostics,
      update,
      workspace.onDidChange(() => {
        if (backlogs !== workspace.backlogs) update();
        backlogs = workspace.backlogs;
      }),
      vscode.window.onDidChangeVisibleTextEditors(update),
      vscode.workspace.onDidChangeTextDocument(({ document }) => mayHoldTasks(document) && update()),
    );
  }

  dispose(): void {
    this.owned.dispose();
  }

  at(uri: vscode.Uri): OpenTaskFile | undefined {
    return this.files.get(uri.toString());
  }

  /** The task in whose part of the active editor the cursor stands. */
  taskAtCursor(): TaskRef | undefined {
    const editor = vscode.window.activeTextEditor;
    const open = editor && this.at(editor.document.uri);
    const task = open?.tasks.findLast(({ line }) => line <= (editor?.selection.active.line ?? 0) + 1) ?? open?.tasks[0];
    return open && task?.key !== undefined ? { root: open.root, key: task.key } : undefined;
  }

  private update(): Promise<void> {
    this.reading = this.reading.then(() => this.read()).catch((error: unknown) => this.log.warn(errorMessage(error)));
    return this.reading;
  }

  private async read(): Promise<void> {
    const files = new Map<string, OpenTaskFile>();
    for (const { document } of vscode.window.visibleTextEditors) {
      const place = mayHoldTasks(document) && this.workspace.locate(document.uri);
      const text = place && document.getText();
      if (!place || !text || text.length > LARGEST_READ) continue;
      const reading = await this.process.engine.reading(place.root, place.file, text);
      if (reading) files.set(document.uri.toString(), { ...reading, ...place, uri: document.uri });
    }
    this.files = files;
    this.diagnostics.show(this.complaints());
    this.changed.fire();
    for (const ref of this.verifiedTasks()) await this.workspace.ensure(ref);
  }

  private verifiedTasks(): TaskRef[] {
    return [...this.files.values()].flatMap(({ root, tasks }) => {
      const keys = new Set(tasks.map(({ key }) => key));
      const verified = this.workspace
        .backlogAt(root)
        ?.tasks.filter(({ key, hasRecords }) => hasRecords && keys.has(key));
      return (verified ?? []).slice(0, MOST_VERIFIED_PER_FILE).map(({ key }) => ({ root, key }));
    });
  }

  private complaints(): Complaint[] {
    const { Error: Broken, Warning } = vscode.DiagnosticSeverity;
    const broken = ({ root, problems }: { root: string; problems: Problem[] }): Complaint[] =>
      problems.map(({ file, line, message }) => ({ uri: fileUri(root, file), line, message, severity: Broken }));
    const saved = this.workspace.backlogs.flatMap(broken);
    const open = [...this.files.values()];
    // An open file shows its problems as it is typed, but a settings file can be checked only against the whole backlog.
    const isReadLive = ({ uri }: Complaint): boolean => {
      const reading = this.at(uri);
      return (
        reading !== undefined && (!uri.path.endsWith(".json") || reading.tasks.length + reading.problems.length > 0)
      );
    };
    return [
      ...saved.filter((complaint) => !isReadLive(complaint)),
      ...open.flatMap(broken),
      ...open.flatMap(({ uri, lint }) =>
        lint.map(({ line, message, phrase, rule }) => ({ uri, line, message, phrase, severity: Warning, code: rule })),
      ),
    ];
  }
}

function mayHoldTasks({ uri }: vscode.TextDocument): boolean {
  return uri.scheme === "file" && /\.(md|markdown|json)$/i.test(uri.path);
}

type Keys = Record<string, { description?: string }>;
type KeysAtLine = { keys: Keys; used: string[] };

const TASK_KEYS: Keys = schema.properties;
const CRITERION_KEYS: Keys = schema.properties.acceptance.anyOf[1]?.items?.anyOf[1]?.properties ?? {};

/** Completion and hovers for the front matter of native tasks, from the published schema. The task reader validates it. */
export function helpWithFrontMatter(files: TaskFiles): vscode.Disposable {
  const selector = { scheme: "file", language: "markdown" };
  const keysAt = (document: vscode.TextDocument, { line }: vscode.Position): KeysAtLine | undefined => {
    const open = files.at(document.uri);
    // Half-typed front matter does not parse, so the file is then known by its problem.
    const isNative = open && (open.tasks.some(({ format }) => format === "native") || open.problems.length > 0);
    const lines = isNative ? frontMatterLines(document) : [];
    if (line < 1 || line >= lines.length) return undefined;
    const keyOf = (text: string): string => /^\w+(?=:)/.exec(text)?.[0] ?? "";
    if (!/^[\s-]/.test(lines[line] ?? "")) return { keys: TASK_KEYS, used: lines.toSpliced(line, 1).map(keyOf) };
    return lines.slice(0, line).map(keyOf).findLast(Boolean) === "acceptance"
      ? { keys: CRITERION_KEYS, used: [] }
      : undefined;
  };
  return vscode.Disposable.from(
    vscode.languages.registerCompletionItemProvider(selector, {
      provideCompletionItems(document, position) {
        const isAtKey = /^[\s-]*\w*$/.test(document.lineAt(position).text.slice(0, position.character));
        const { keys = {}, used = [] } = (isAtKey ? keysAt(document, position) : undefined) ?? {};
        return Object.entries(keys)
          .filter(([name]) => !used.includes(name))
          .map(([name, { description }]) => ({
            label: name,
            kind: vscode.CompletionItemKind.Property,
            documentation: description,
            insertText: name === "acceptance" ? "acceptance:\n  - " : `${name}: `,
          }));
      },
    }),
    vscode.languages.registerHoverProvider(selector, {
      provideHover(document, position) {
        const [whole = "", name = ""] = /^[\s-]*(\w+):/.exec(document.lineAt(position).text) ?? [];
        const description = position.character < whole.length && keysAt(document, position)?.keys[name]?.description;
        return description ? new vscode.Hover(new vscode.MarkdownString().appendText(description)) : undefined;
      },
    }),
  );
}

/** The opening fence and the lines under it, up to the closing one. */
function frontMatterLines(document: vscode.TextDocument): string[] {
  const lines = document.getText(new vscode.Range(0, 0, 2000, 0)).split(/\r?\n/);
  const end = lines.findIndex((text, index) => index > 0 && text.trim() === "---");
  return lines[0]?.trim() === "---" && end > 0 ? lines.slice(0, end) : [];
}
