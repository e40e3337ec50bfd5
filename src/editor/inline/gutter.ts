import * as vscode from "vscode";
import type { Tone } from "../rows/tree-row";
import { lineStart } from "../ui";

const TONES: Tone[] = ["bad", "open", "person", "good", "quiet"];
const RULER: Partial<Record<Tone, string>> = { bad: "taskverify.fail", good: "taskverify.pass" };

export function toneIcon(extension: vscode.Uri, tone: Tone = "quiet"): vscode.Uri {
  return vscode.Uri.joinPath(extension, "media", "marks", `${tone}.svg`);
}

/** One set of verdict marks beside the line numbers. A line with several shows the worst. */
export class Gutter implements vscode.Disposable {
  private readonly types = new Map<Tone, vscode.TextEditorDecorationType>();

  constructor(private readonly extension: vscode.Uri) {}

  dispose(): void {
    for (const type of this.types.values()) type.dispose();
  }

  show(editor: vscode.TextEditor, marks: { line: number; tone?: Tone }[]): void {
    const taken = new Set<number>();
    for (const tone of TONES) {
      const lines = marks.filter((mark) => mark.tone === tone && !taken.has(mark.line)).map(({ line }) => line);
      for (const line of lines) taken.add(line);
      if (lines.length === 0 && !this.types.has(tone)) continue;
      editor.setDecorations(this.typeFor(tone), lines.map(lineStart));
    }
  }

  private typeFor(tone: Tone): vscode.TextEditorDecorationType {
    const colour = RULER[tone];
    const type =
      this.types.get(tone) ??
      vscode.window.createTextEditorDecorationType({
        gutterIconPath: toneIcon(this.extension, tone),
        gutterIconSize: "14px",
        overviewRulerColor: colour && new vscode.ThemeColor(colour),
      });
    this.types.set(tone, type);
    return type;
  }
}
