import * as vscode from "vscode";
import type { Message } from "../../domain/message";
import { oneLine } from "../../domain/text";
import { asWords } from "../../reports/markup";
import { inOwnLanguage } from "../rows/core-messages";
import { viewCriteria } from "../rows/criteria";
import type { TaskState } from "../rows/state";
import { fileUri, toRange } from "../ui";
import type { Workspace } from "../workspace";
import type { Citations, Mark } from "./citations";

const MOST_PER_CHECK = 100;

/** Puts the current tasks' failed criteria and findings into the Problems panel. */
export function showProblems(workspace: Workspace, citations: Citations): vscode.Disposable {
  const diagnostics = new Diagnostics("taskverify");
  const update = (): void =>
    diagnostics.show(
      workspace.currentStates().flatMap((state) => [...failures(state, citations.marks), ...findings(state)]),
    );
  return vscode.Disposable.from(diagnostics, citations.onDidChange(update));
}

/** A fail stands on the first line that it cites, or on its criterion. A stale one stays as a hint while it is being fixed. */
function failures(state: TaskState, marks: Mark[]): Complaint[] {
  const { root, task } = state;
  return viewCriteria(state).flatMap(({ id, text, row, run, look, isStale, written }) => {
    if (row?.verdict !== "fail") return [];
    const mark = marks.find(
      (each) => each.ref.root === root && each.run === run && each.of === id && each.uri.scheme === "file",
    );
    const { file, line } = written ?? task;
    return {
      ...(mark ? { uri: mark.uri, line: mark.line } : { uri: fileUri(root, file), line }),
      message: `${look.word}: ${asWords(text)} — ${inOwnLanguage(row.note, row.phrase)}`,
      severity: isStale ? vscode.DiagnosticSeverity.Information : vscode.DiagnosticSeverity.Error,
      code: `${task.key} #${id}`,
    };
  });
}

function findings({ root, standing }: TaskState): Complaint[] {
  return (standing?.checks ?? []).flatMap((check) =>
    check.findings
      .filter(({ waiver }) => !waiver)
      .slice(0, MOST_PER_CHECK)
      .map(({ file, line, message, phrase, severity }) => {
        const level = severity === "fail" ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
        return { uri: fileUri(root, file), line, message, phrase, severity: level, code: check.id };
      }),
  );
}

export interface Complaint extends Message {
  uri: vscode.Uri;
  line: number;
  endLine?: number;
  severity: vscode.DiagnosticSeverity;
  code?: string;
}

/** Entries in the Problems panel, replaced as a whole, and only when they differ. */
export class Diagnostics implements vscode.Disposable {
  private readonly collection: vscode.DiagnosticCollection;
  private shown = "[]";

  constructor(name: string) {
    this.collection = vscode.languages.createDiagnosticCollection(name);
  }

  dispose(): void {
    this.collection.dispose();
  }

  show(complaints: Complaint[]): void {
    const shown = JSON.stringify(complaints.map(({ uri, ...rest }) => [uri.path, rest]));
    if (shown === this.shown) return;
    this.shown = shown;
    this.collection.clear();
    this.collection.set(
      complaints.map(({ uri, line, endLine, message, phrase, severity, code }) => {
        const text = oneLine(inOwnLanguage(message, phrase), 1000);
        const diagnostic = new vscode.Diagnostic(toRange(line, endLine), text, severity);
        return [uri, [Object.assign(diagnostic, { source: "Task Verifier", code })]];
      }),
    );
  }
}
