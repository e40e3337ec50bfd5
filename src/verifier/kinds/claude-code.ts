import { say } from "../../domain/message";
import { budgetPrice } from "../models/prices";
import { BASE_URL, EFFORT, type Kind, MAX_SILENCE, MODEL, paidBy } from "./kind";

/** Its short names for Claude models. Behind a gateway it can run any other. */
const ALIASES = /^(sonnet|opus|haiku|fable|default|best)/;

/** The user's own signed-in Claude Code, with our tools and no others. */
export const claudeCode: Kind = {
  name: "claude-code",
  settings: [
    MODEL,
    // The editor's setting names an endpoint for a key, and the login must not follow it there.
    { ...BASE_URL, inEditor: undefined },
    EFFORT,
    MAX_SILENCE,
    {
      name: "claudePath",
      flag: {
        usage: "--claude-path <program>",
        help: "Claude Code, if it is not on the PATH",
        variable: "TASKVERIFY_CLAUDE_PATH",
        isProgram: true,
      },
      inEditor: "preference",
    },
    {
      name: "passApiKey",
      flag: {
        usage: "--pass-api-key",
        help: "let Claude Code see ANTHROPIC_API_KEY, which then pays in place of your login",
      },
    },
  ],
  offers: () => [
    {
      group: say("Your own account"),
      icon: "terminal",
      label: "Claude Code",
      detail: say("Your signed-in claude program. No API key is needed."),
    },
  ],
  async connect(options) {
    const { model = "sonnet", effort, baseUrl = process.env.ANTHROPIC_BASE_URL, claudePath = "claude" } = options;
    const { findClaudeCode } = await import("../claude-code");
    const { keySource, work } = await findClaudeCode(String(claudePath), { ...options, model, baseUrl });
    return {
      kind: "claude-code",
      model,
      ...paidBy(
        keySource
          ? say("the key that Claude Code has from {0}", keySource)
          : say("the account that Claude Code is signed in to"),
      ),
      variant: `${baseUrl ?? ""} ${effort ?? ""}`.replace(/:\d+/, ""),
      contextTokens: 200_000,
      isUnpriced: !ALIASES.test(model) && !budgetPrice(model),
      work,
    };
  },
};
