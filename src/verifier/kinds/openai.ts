import { say } from "../../domain/message";
import { budgetPrice } from "../models/prices";
import { BASE_URL, checkEndpoint, EFFORT, type Kind, MAX_SILENCE, MODEL } from "./kind";

const DEFAULT_MODEL = "gpt-6.2-sol";
const OPENAI_URL = "https://api.openai.com/v1";

/** The OpenAI API, or any endpoint that speaks its Chat Completions API. */
export const openai: Kind = {
  name: "openai",
  settings: [MODEL, BASE_URL, EFFORT, MAX_SILENCE],
  endpoint: { url: OPENAI_URL, urlVariable: "OPENAI_BASE_URL", keyVariable: "OPENAI_API_KEY" },
  offers: () => [
    {
      group: say("Your own account"),
      icon: "key",
      label: say("OpenAI API key"),
      detail: say("Paid by use, within a limit for each run."),
      asks: "key",
    },
    {
      group: say("Your own account"),
      icon: "server",
      label: say("An OpenAI-compatible endpoint"),
      detail: say("Ollama, vLLM, OpenRouter or a gateway that speaks Chat Completions."),
      asks: "endpoint",
      example: "http://localhost:11434/v1",
    },
  ],
  async connect(options) {
    const { baseUrl = OPENAI_URL, model = DEFAULT_MODEL, effort } = options;
    const payer = checkEndpoint(baseUrl, options);
    // The organisation, the project and the headers that the environment names go only where it points.
    const withCustomHeaders = baseUrl === (process.env.OPENAI_BASE_URL || OPENAI_URL);
    const { workThroughOpenAi } = await import("../models/openai");
    return {
      kind: "openai",
      model,
      ...payer,
      variant: `${new URL(baseUrl).hostname} ${effort ?? ""}`,
      contextTokens: /claude|gemini|gpt-[4-9]/i.test(model) ? 128_000 : 32_000,
      isUnpriced: !budgetPrice(model),
      work: workThroughOpenAi({ ...options, baseUrl, model, withCustomHeaders }),
    };
  },
};
