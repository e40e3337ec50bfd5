import { UserError } from "../../domain/errors";
import { type Message, say } from "../../domain/message";
import { budgetPrice } from "../models/prices";
import { BASE_URL, EFFORT, type Kind, MODEL, paidBy } from "./kind";

const DEFAULT_MODEL = "claude-sonnet-5-6";
const ANTHROPIC_URL = "https://api.anthropic.com";

/** The Anthropic API, or any endpoint that speaks its Messages API. */
export const anthropic: Kind = {
  name: "anthropic",
  settings: [MODEL, BASE_URL, EFFORT],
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
    },
  ],
  async connect(options) {
    const { apiKey, keySource = "", baseUrl = ANTHROPIC_URL, model = DEFAULT_MODEL, effort } = options;
    if (!/^https?:\/\//.test(baseUrl) || !URL.canParse(baseUrl))
      refuse("The endpoint's base URL is not a web address; write it in full, as in http://localhost:11434.");
    const { host, hostname, username, password } = new URL(baseUrl);
    if (username || password) refuse("The endpoint's base URL holds a login; take it out, and give it as the API key.");
    if (apiKey && !/^[ -~]+$/.test(apiKey))
      refuse(say("The key in {0} holds a line break or another character that no key has; copy it again.", keySource));
    // These headers may hold a gateway's login, so they go only where the environment points.
    const withCustomHeaders = baseUrl === (process.env.ANTHROPIC_BASE_URL || ANTHROPIC_URL);
    const { workThroughMessages } = await import("../models/anthropic");
    return {
      kind: "anthropic",
      model,
      ...paidBy(apiKey ? say("the API key in {0}, at {1}", keySource, host) : say("{0}, with no API key", host)),
      variant: `${hostname} ${effort ?? ""}`,
      contextTokens: /claude/i.test(model) ? 200_000 : 32_000,
      isUnpriced: !budgetPrice(model),
      work: workThroughMessages({ ...options, baseUrl, model, withCustomHeaders }),
    };
  },
};

function refuse(why: string | Message): never {
  throw new UserError("no-model", why);
}
