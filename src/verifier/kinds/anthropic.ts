import { say } from "../../domain/message";
import { budgetPrice } from "../models/prices";
import { BASE_URL, checkEndpoint, EFFORT, type Kind, MAX_SILENCE, MODEL } from "./kind";

const DEFAULT_MODEL = "claude-sonnet-5-6";
const ANTHROPIC_URL = "https://api.anthropic.com";

/** The Anthropic API, or any endpoint that speaks its Messages API. */
export const anthropic: Kind = {
  name: "anthropic",
  settings: [MODEL, BASE_URL, EFFORT, MAX_SILENCE],
  endpoint: { url: ANTHROPIC_URL, urlVariable: "ANTHROPIC_BASE_URL", keyVariable: "ANTHROPIC_API_KEY" },
  offers: () => [
    {
      group: say("Your own account"),
      icon: "key",
      label: say("Anthropic API key"),
      detail: say("Paid by use, within a limit for each run."),
      asks: "key",
    },
    {
      group: say("Your own account"),
      icon: "server",
      label: say("Another endpoint"),
      detail: say("Ollama, llama.cpp or a gateway that speaks the Messages API."),
      asks: "endpoint",
      example: "http://localhost:11434",
    },
  ],
  async connect(options) {
    const { baseUrl = ANTHROPIC_URL, model = DEFAULT_MODEL, effort } = options;
    const payer = checkEndpoint(baseUrl, options);
    // These headers may hold a gateway's login, so they go only where the environment points.
    const withCustomHeaders = baseUrl === (process.env.ANTHROPIC_BASE_URL || ANTHROPIC_URL);
    const { workThroughMessages } = await import("../models/anthropic");
    return {
      kind: "anthropic",
      model,
      ...payer,
      variant: `${new URL(baseUrl).hostname} ${effort ?? ""}`,
      contextTokens: /claude/i.test(model) ? 200_000 : 32_000,
      isUnpriced: !budgetPrice(model),
      work: workThroughMessages({ ...options, baseUrl, model, withCustomHeaders }),
    };
  },
};
