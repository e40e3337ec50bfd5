import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { errorMessage } from "../domain/errors";
import { watchSilence } from "../domain/silence";
import type { ChatPart, ChatRequest, ChatResponse, EditorModel } from "../workflow";
import type { Host } from "./engine/protocol";

/** The editor gives these without declaring them. Where it does not, a model is taken not to see images. */
type Capable = { capabilities?: { supportsToolCalling?: boolean; supportsImageToText?: boolean } };

/** Copilot lists these vendors' models only for its own pickers. A request to one gets an empty reply. */
const PLACEHOLDER_VENDORS = ["copilotcli", "claude-code"];
/** The small models that it keeps for its own chores, such as copilot-utility and copilot-dictation-cleanup-nano. */
const CHORES = /^copilot-/;

export async function editorModels(): Promise<EditorModel[]> {
  const models: (vscode.LanguageModelChat & Capable)[] = await vscode.lm.selectChatModels();
  return models
    .filter(({ capabilities }) => capabilities?.supportsToolCalling !== false)
    .filter(({ vendor, id }) => !PLACEHOLDER_VENDORS.includes(vendor) && !CHORES.test(id))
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
        return await chat(request, cancellation);
      } catch (error) {
        const { code, name } = Object(error);
        return { failure: errorMessage(error), code: /^Chat/.test(name) ? name : code };
      } finally {
        open.delete(id);
        cancellation.dispose();
      }
    },
    abortChat: (id) => open.get(id)?.cancel(),
  };
}

async function chat(
  { model: { vendor, id }, messages, tools, silenceMs }: ChatRequest,
  cancellation: vscode.CancellationTokenSource,
): Promise<ChatResponse> {
  const [model] = await vscode.lm.selectChatModels({ vendor, id });
  if (!model) throw vscode.LanguageModelError.NotFound(`${vendor}/${id}`);
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  const history = messages.map(
    ({ role, parts }) => new vscode.LanguageModelChatMessage(role === "user" ? User : Assistant, parts.map(toChatPart)),
  );
  if (!(await fits(model, messages, tools))) return { failure: "", code: "TooLong" };
  const justification = t("To check the work on this branch against its task's acceptance criteria.");
  // This waits while the person is asked for consent, which is no silence of the model's.
  const { stream } = await model.sendRequest(history, { tools, justification }, cancellation.token);
  return new Promise((resolve, reject) => {
    const silence = watchSilence(silenceMs, () => {
      resolve({ failure: "", code: "Silent" });
      cancellation.cancel();
    });
    silence.wait();
    readReply(stream, silence.hear).then(resolve, reject).finally(silence.stop);
  });
}

async function readReply(stream: AsyncIterable<unknown>, onPart: () => void): Promise<ChatResponse> {
  const reply: Exclude<ChatResponse, { failure: string }> = { text: "", calls: [] };
  for await (const part of stream) {
    onPart();
    if (part instanceof vscode.LanguageModelTextPart) reply.text += part.value;
    if (part instanceof vscode.LanguageModelToolCallPart)
      reply.calls.push({ id: part.callId, name: part.name, input: part.input });
  }
  return reply;
}

const IMAGE_TOKENS = 2000;
const PART_TOKENS = 10;
/** Copilot adds a tenth to its count of the tools. */
const TOOLS_FACTOR = 1.1;

/**
 * Copilot prunes a request that is too long and does not say so, and the model would be credited with lines that it never
 * got. Its count of a message leaves out tool results, so the text is counted instead.
 */
async function fits(
  model: vscode.LanguageModelChat,
  messages: ChatRequest["messages"],
  tools: ChatRequest["tools"],
): Promise<boolean> {
  const parts = messages.flatMap((message) => message.parts);
  const texts = parts.map((part) =>
    "text" in part ? part.text : "result" in part ? part.result : "call" in part ? JSON.stringify(part.call) : "",
  );
  const [said, offered] = await Promise.all([
    model.countTokens(texts.join("\n")),
    model.countTokens(JSON.stringify(tools)),
  ]);
  const framing = parts.length * PART_TOKENS + parts.filter((part) => "image" in part).length * IMAGE_TOKENS;
  return said + offered * TOOLS_FACTOR + framing <= model.maxInputTokens;
}

function toChatPart(part: ChatPart): vscode.LanguageModelInputPart {
  if ("text" in part) return new vscode.LanguageModelTextPart(part.text);
  if ("image" in part) return vscode.LanguageModelDataPart.image(part.image.bytes, part.image.mediaType);
  if ("call" in part)
    return new vscode.LanguageModelToolCallPart(part.call.id, part.call.name, part.call.input as object);
  return new vscode.LanguageModelToolResultPart(part.resultOf, [new vscode.LanguageModelTextPart(part.result)]);
}
