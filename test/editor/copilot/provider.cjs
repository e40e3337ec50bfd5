// Behaves as Copilot Chat's provider does. It plays script.json in the editor's home, and logs what it bills to billed.json.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { homedir } = require("node:os");
const { join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const vscode = require("vscode");

const file = (name) => join(homedir(), `${name}.json`);
const read = (name) => (existsSync(file(name)) ? JSON.parse(readFileSync(file(name), "utf8")) : []);
const model = (id, maxInputTokens) => {
  const capabilities = { toolCalling: true };
  return { id, name: id, family: id, version: "1", maxInputTokens, maxOutputTokens: 8000, capabilities };
};
const count = (text) => Math.ceil(text.length / 4);
const textOf = ({ content }) => content.map((part) => part.value ?? "").join("");
const sizeOf = ({ content }) => count(content.map((part) => part.value ?? part.content?.[0].value ?? "").join(""));

async function respond({ id, maxInputTokens }, messages, { tools }, progress) {
  if (id === "auto" && !textOf(messages.at(-1)).trim())
    throw new Error("Auto mode needs a prompt or a command to route a request.");
  // What does not fit is pruned, and the caller is not told.
  const size = messages.reduce((sum, message) => sum + sizeOf(message), count(JSON.stringify(tools)));
  const billed = [...read("billed"), { id, isPruned: size > maxInputTokens }];
  writeFileSync(file("billed"), JSON.stringify(billed));
  const script = read("script");
  const { calls = [], error, thinkMs = 0, stalls } = script[Math.min(billed.length, script.length) - 1];
  if (error) {
    const Kind = error.name === "ChatQuotaExceeded" ? vscode.LanguageModelError : Error;
    throw Object.assign(new Kind(error.message), { name: error.name ?? "Error" });
  }
  for (const end = Date.now() + thinkMs; Date.now() < end; await sleep(100))
    progress.report(new vscode.LanguageModelThinkingPart("Hm."));
  for (const [position, { name, input }] of calls.entries())
    progress.report(new vscode.LanguageModelToolCallPart(`call-${billed.length}-${position}`, name, input));
  if (stalls) await new Promise(() => {});
}

exports.activate = () => {
  const offer = (vendor, models, provideLanguageModelChatResponse) =>
    vscode.lm.registerLanguageModelChatProvider(vendor, {
      provideLanguageModelChatInformation: () => models,
      // The count of a message leaves out its tool results.
      provideTokenCount: async (_, text) => count(typeof text === "string" ? text : textOf(text)),
      provideLanguageModelChatResponse,
    });
  for (const vendor of ["copilotcli", "claude-code"])
    offer(vendor, [model("claude-sonnet-9", 900_000)], async () => {});
  offer("anthropic", [model("claude-sonnet-8", 900_000)], respond);
  const chores = ["copilot-utility", "copilot-utility-small", "copilot-dictation-cleanup-nano"];
  const own = [model("auto", 900_000), model("claude-sonnet-5", 100_000), model("gpt-4o-mini", 12_000)];
  offer("copilot", [...chores.map((id) => model(id, 950_000)), ...own], respond);
};
