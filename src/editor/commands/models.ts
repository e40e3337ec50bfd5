import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Services } from "../services";
import { inert, notify, settings } from "../ui";
import { editorModels, KEY_SECRET, modelName, type VerifierKind } from "../verifiers";
import { ask, pick } from "./choices";

interface Choice extends vscode.QuickPickItem {
  take?(): Promise<void>;
}

export async function setApiKey({ verifiers }: Services): Promise<void> {
  const key = await ask(t("Anthropic API key"), {
    password: true,
    prompt: t("It is kept in the editor's secret storage, and sent only to the model's endpoint."),
  });
  await verifiers.secrets.store(KEY_SECRET, key);
  if (verifiers.kind !== "auto") await use("anthropic");
  notify("info", t("The key is stored. Verifications are now paid for by its account."));
}

export async function clearApiKey({ verifiers }: Services): Promise<void> {
  await verifiers.secrets.delete(KEY_SECRET);
  notify("info", t("The stored key is removed."));
}

export function useClaudeCode(): Promise<void> {
  // The model that was named for another endpoint means nothing to Claude Code.
  return use("claude-code", settings().get("baseUrl") ? { baseUrl: undefined, model: undefined } : {});
}

export async function chooseVerifier(services: Services): Promise<void> {
  const { verifiers } = services;
  const [models, now] = await Promise.all([editorModels(), verifiers.settle().catch(() => undefined)]);
  const marked = (isInUse: boolean): string | undefined => (isInUse ? t("in use") : undefined);
  const separator = (label: string): Choice => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const isEndpoint = now?.kind === "anthropic" && Boolean(settings().get("baseUrl"));
  const choices: Choice[] = [
    separator(t("The editor's models")),
    ...models.map((model) => ({
      label: `$(sparkle) ${inert(model.name)}`,
      description: [inert(model.vendor), marked(now?.kind === "editor" && modelName(now.model) === modelName(model))]
        .filter(Boolean)
        .join(" · "),
      take: () => use("editor", { editorModel: modelName(model) }),
    })),
    separator(t("Your own account")),
    {
      label: "$(terminal) Claude Code",
      description: marked(verifiers.kind === "claude-code"),
      detail: t("Your signed-in claude program. No API key is needed."),
      take: useClaudeCode,
    },
    {
      label: `$(key) ${t("Anthropic API key")}`,
      description: marked(now?.kind === "anthropic" && !isEndpoint),
      detail: t("Paid by use, within a limit for each run."),
      async take() {
        if (!(await verifiers.secrets.get(KEY_SECRET))) await setApiKey(services);
        await use("anthropic", isEndpoint ? { baseUrl: undefined, model: undefined } : {});
      },
    },
    {
      label: `$(server) ${t("Another endpoint")}`,
      description: marked(isEndpoint),
      detail: t("Ollama, llama.cpp or a gateway that speaks the Messages API."),
      take: useEndpoint,
    },
    separator(""),
    {
      label: `$(circle-slash) ${t("No model")}`,
      description: marked(verifiers.kind === "none"),
      detail: t("Only pinned commands and diff checks. Free."),
      take: () => use("none"),
    },
  ];
  await (await pick(t("Who should verify?"), choices)).take?.();
}

async function useEndpoint(): Promise<void> {
  const baseUrl = await ask(t("The endpoint's base URL"), {
    value: settings().get("baseUrl") || "http://localhost:11434",
    prompt: t("A stored API key is sent to it."),
    validateInput: (text) =>
      /^https?:\/\/\S+$/.test(text.trim()) ? undefined : t("Write it in full, as in http://localhost:11434."),
  });
  const model = await ask(t("The model's name at that endpoint"), { value: settings().get("model") });
  await use("anthropic", { baseUrl, model });
}

async function use(verifier: VerifierKind, more: Record<string, string | undefined> = {}): Promise<void> {
  for (const [name, value] of Object.entries({ ...more, verifier }))
    await settings().update(name, value, vscode.ConfigurationTarget.Global);
}
