import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../domain/errors";
import type { Effort } from "../workflow";
import type { EditorModel, Job, Verifier } from "./engine/protocol";
import { setContext, settings, throttled } from "./ui";

export const KEY_SECRET = "taskverify.anthropicApiKey";
export type VerifierKind = "auto" | "editor" | "anthropic" | "claude-code" | "none";

/** Settles who verifies, from the user's own settings and secrets. A workspace's settings have no say in who pays. */
export class Verifiers implements vscode.Disposable {
  private readonly owned: vscode.Disposable;
  private isLooking = false;

  constructor(readonly secrets: vscode.SecretStorage) {
    const look = throttled(() => void this.look(), 500);
    this.owned = vscode.Disposable.from(
      look,
      // The view that offers a model is only its welcome text, which the editor shows for an empty tree.
      vscode.window.registerTreeDataProvider<vscode.TreeItem>("taskverify.model", {
        getChildren: () => [],
        getTreeItem: (item) => item,
      }),
      secrets.onDidChange(look),
      // Asking for the models can itself announce a change.
      vscode.lm.onDidChangeChatModels(() => this.isLooking || look()),
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("taskverify") && look()),
    );
    look();
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** A workspace may only turn the model off. */
  get kind(): VerifierKind {
    const { globalValue = "auto", workspaceValue } = settings().inspect<VerifierKind>("verifier") ?? {};
    return workspaceValue === "none" ? "none" : globalValue;
  }

  /** With "auto" and no model to be had it is "none", which still runs pinned commands. A named one is never replaced. */
  async settle(): Promise<Verifier> {
    const { kind } = this;
    if (kind === "none") return { kind };
    if (kind === "claude-code") return { kind, options: { ...modelChoice(), program: textSetting("claudePath") } };
    const stored = kind === "editor" ? undefined : await this.secrets.get(KEY_SECRET);
    if (kind === "anthropic") {
      const verifier = anthropic(stored);
      if (verifier) return verifier;
      throw new UserError("no-model", t("No API key is stored; set one, or choose another verifier."));
    }
    const preferred = stored || settings().get("baseUrl") ? anthropic(stored) : undefined;
    if (preferred && kind === "auto") return preferred;
    const model = await editorModel();
    if (model) return { kind: "editor", model };
    if (kind === "auto") return anthropic(undefined) ?? { kind: "none" };
    throw new UserError("no-model", t("This editor offers no model; choose another verifier."));
  }

  async job(): Promise<Omit<Job, "id">> {
    return { ...allowances(), verifier: await this.settle() };
  }

  private async look(): Promise<void> {
    this.isLooking = true;
    const verifier = await this.settle().catch(() => undefined);
    this.isLooking = false;
    setContext("noModel", this.kind !== "none" && (!verifier || verifier.kind === "none"));
  }
}

export function allowances(): Pick<Job, "limits" | "permissions"> {
  const positive = (name: string): number | undefined => {
    const value = settings().get(name);
    return typeof value === "number" && value > 0 ? value : undefined;
  };
  return {
    limits: { turns: positive("maxTurns"), minutes: positive("maxMinutes"), usd: positive("maxUsd") },
    permissions: {
      passEnvironment: settings().get<string[]>("sandbox.passEnvironment"),
      readablePaths: settings().get<string[]>("sandbox.readablePaths"),
      browserPath: textSetting("browserPath"),
    },
  };
}

/** Copilot also lists small models for its own chores, which cannot call tools. */
export async function editorModels(): Promise<EditorModel[]> {
  const models: (vscode.LanguageModelChat & { capabilities?: Capabilities })[] = await vscode.lm.selectChatModels();
  return models
    .filter(({ capabilities }) => capabilities?.supportsToolCalling !== false)
    .map(({ vendor, id, name, maxInputTokens, capabilities }) => {
      return { vendor, id, name, maxInputTokens, seesImages: capabilities?.supportsImageToText === true };
    });
}

/** The editor gives these without declaring them. Where it does not, a model is taken not to see images. */
interface Capabilities {
  supportsToolCalling?: boolean;
  supportsImageToText?: boolean;
}

export function modelName({ vendor, id }: EditorModel): string {
  return `${vendor}/${id}`;
}

/** By default a Sonnet, which the prompt was written for, and else the one that holds the most. */
async function editorModel(): Promise<EditorModel | undefined> {
  const models = await editorModels();
  const named = settings().get<string>("editorModel");
  if (named && models.length > 0) {
    const model = models.find((each) => modelName(each) === named);
    if (model) return model;
    throw new UserError("no-model", t("The editor no longer offers {0}; choose another verifier.", named));
  }
  const newestFirst = models.toSorted((a, b) => b.id.localeCompare(a.id, "en", { numeric: true }));
  return (
    newestFirst.find(({ id }) => /sonnet/i.test(id)) ??
    models.toSorted((a, b) => b.maxInputTokens - a.maxInputTokens)[0]
  );
}

function anthropic(stored: string | undefined): Verifier | undefined {
  const apiKey = stored || process.env.ANTHROPIC_API_KEY?.trim() || undefined;
  const baseUrl = textSetting("baseUrl") ?? process.env.ANTHROPIC_BASE_URL;
  const { model, effort } = modelChoice();
  // A local endpoint needs no key, but it does need its model named.
  if (!apiKey && !(baseUrl && model)) return undefined;
  const keySource = stored ? t("the editor's secret storage") : "ANTHROPIC_API_KEY";

  return { kind: "anthropic", options: { apiKey, keySource, baseUrl, model, effort } };
}

function modelChoice(): { model?: string; effort?: Effort } {
  return { model: textSetting("model"), effort: textSetting("effort") as Effort | undefined };
}

function textSetting(name: string): string | undefined {
  return settings().get<string>(name)?.trim() || undefined;
}
