import { say } from "../../domain/message";
import { budgetPrice } from "../models/prices";
import { BASE_URL, EFFORT, type Kind, MAX_SILENCE, MODEL, paidBy } from "./kind";

/** The user's own signed-in Codex, with our tools and no others. */
export const codex: Kind = {
  name: "codex",
  settings: [
    MODEL,
    // The editor's setting names an endpoint for a key, and the login must not follow it there.
    { ...BASE_URL, inEditor: undefined },
    EFFORT,
    MAX_SILENCE,
    {
      name: "codexPath",
      flag: {
        usage: "--codex-path <program>",
        help: "Codex, if it is not on the PATH",
        variable: "TASKVERIFY_CODEX_PATH",
        isProgram: true,
      },
      inEditor: "preference",
    },
  ],
  offers: () => [
    {
      group: say("Your own account"),
      icon: "terminal",
      label: "Codex",
      detail: say("Your signed-in codex program. No API key is needed."),
    },
  ],
  async connect(options) {
    const { findCodex } = await import("../codex");
    const { model, payer, variant, work } = await findCodex(String(options.codexPath ?? "codex"), options);
    const isUnpriced = !budgetPrice(model);
    return { kind: "codex", model, ...paidBy(payer), variant, contextTokens: 200_000, isUnpriced, work };
  },
};
