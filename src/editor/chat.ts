import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { errorMessage } from "../domain/errors";
import type { ChatPart, ChatRequest, ChatResponse, EditorModel } from "../workflow";
import type { Host } from "./engine/protocol";

/** The editor gives these without declaring them. Where it does not, a model is taken not to see images. */
type Capable = { capabilities?: { supportsToolCalling?: boolean; supportsImageToText?: boolean } };

/** Copilot also lists small models for its own chores, which cannot call tools. */
export async function editorModels(): Promise<EditorModel[]> {
  const models: (vscode.LanguageModelChat & Capable)[] = await vscode.lm.selectChatModels();
  return models
    .filter(({ capabilities }) => capabilities?.supportsToolCalling !== false)
    .map(({ vendor, id, name, maxInputTokens, capabilities }) => {
      return { vendor, id, name, maxInputTokens, seesImages: capabilities?.supportsImageToText === true };
    });
}

/** Makes the engine's requests to the editor's own models, which only the extension host can reach. */
export function chatRequests(): Pick<Host, "chat" | "abortChat"> {
  const open = new Map<string, vscode.CancellationTokenSource>();
  return {
    async chat(id, request) {
      const cancellation = new vscode.CancellationTokenSource();
      open.set(id, cancellation);
      try {
        return await chat(request, cancellation.token);
      } catch (error) {
        return {
          failure: errorMessage(error),
          code: error instanceof vscode.LanguageModelError ? error.code : undefined,
        };
      } finally {
        open.delete(id);
        cancellation.dispose();
      }
    },
    abortChat: (id) => open.get(id)?.cancel(),
  };
}

async function chat(
  { model: { vendor, id }, messages, tools }: ChatRequest,
  token: vscode.CancellationToken,
): Promise<ChatResponse> {
  const [model] = await vscode.lm.selectChatModels({ vendor, id });
  if (!model) throw vscode.LanguageModelError.NotFound(`${vendor}/${id}`);
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  const history = messages.map(
    ({ role, parts }) => new vscode.LanguageModelChatMessage(role === "user" ? User : Assistant, parts.map(toChatPart)),
  );
  const justification = t("To check the work on this branch against its task's acceptance criteria.");
  const response = await model.sendRequest(history, { tools, justification }, token);
  const reply: Exclude<ChatResponse, { failure: string }> = { text: "", calls: [] };
  for await (const part of response.stream) {
    if (part instanceof vscode.LanguageModelTextPart) reply.text += part.value;
    if (part instanceof vscode.LanguageModelToolCallPart)
      reply.calls.push({ id: part.callId, name: part.name, input: part.input });
  }
  return reply;
}

function toChatPart(part: ChatPart): vscode.LanguageModelInputPart {
  if ("text" in part) return new vscode.LanguageModelTextPart(part.text);
  if ("image" in part) return vscode.LanguageModelDataPart.image(part.image.bytes, part.image.mediaType);
  if ("call" in part)
    return new vscode.LanguageModelToolCallPart(part.call.id, part.call.name, part.call.input as object);
  return new vscode.LanguageModelToolResultPart(part.resultOf, [new vscode.LanguageModelTextPart(part.result)]);
}
