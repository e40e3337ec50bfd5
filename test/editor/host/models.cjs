const vscode = require("vscode");

const model = (id, maxInputTokens, capabilities) => {
  return { id, name: id, family: id, version: "1", maxInputTokens, maxOutputTokens: 8000, capabilities };
};

const MODELS = [
  model("no-tools", 900_000, { toolCalling: false }),
  model("sighted", 200_000, { toolCalling: true, imageInput: true }),
  model("blind", 100_000, { toolCalling: true }),
];

/** Offers models through `vscode.lm`. `play` takes their replies, each a list of calls or a function, and returns the requests. */
exports.offerModels = () => {
  let script = [];
  let requests = [];
  const registration = vscode.lm.registerLanguageModelChatProvider("scripted", {
    provideLanguageModelChatInformation: () => MODELS,
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse({ id }, messages, { tools }, progress) {
      const index = requests.push({ model: id, messages, tools }) - 1;
      const entry = script[Math.min(index, script.length - 1)];
      const calls = typeof entry === "function" ? await entry() : entry;
      for (const [position, [name, input]] of calls.entries())
        progress.report(new vscode.LanguageModelToolCallPart(`call-${index}-${position}`, name, input));
    },
  });
  return {
    dispose: () => registration.dispose(),
    play(replies) {
      [script, requests] = [replies, []];
      return requests;
    },
  };
};
