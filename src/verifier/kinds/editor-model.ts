import { UserError } from "../../domain/errors";
import { say } from "../../domain/message";
import type { EditorModel } from "../models/editor-chat";
import { type Kind, MAX_SILENCE, type Options, paidBy, readSilenceMs } from "./kind";

const COPILOT = "copilot";

/** One of the editor's own models. They report no tokens and no price, so the limits on turns and time bound the bill. */
export const editor: Kind = {
  name: "editor",
  settings: [{ name: "editorModel", inEditor: "choice" }, MAX_SILENCE],
  needsEditor: true,
  offers: (models) =>
    models.map((model) => ({
      group:
        model.vendor === COPILOT ? say("Each turn of a run is billed as one request.") : say("The editor's models"),
      icon: "sparkle",
      label: model.name,
      description: model.vendor,
      sets: { editorModel: fullName(model) },
    })),
  async connect(options, askEditor) {
    const { offered } = options;
    if (!offered || !askEditor)
      throw new UserError("no-model", say("This editor offers no model; choose another verifier."));
    const { workThroughEditor } = await import("../models/editor-chat");
    return {
      kind: "editor",
      model: offered.name,
      ...paidBy(
        offered.vendor === COPILOT
          ? say("your Copilot plan, as one request for each turn")
          : say("your {0} account in the editor", offered.vendor),
      ),
      contextTokens: offered.maxInputTokens,
      isUnpriced: true,
      work: workThroughEditor(offered, askEditor, readSilenceMs(options)),
    };
  },
};

/**
 * The one that was named. By default Copilot's before those that a key in the editor pays for; among them a Sonnet, which
 * the prompt was written for, and else the one that holds the most. "auto" comes last, as it may change models in a run.
 */
export function pickEditorModel(models: EditorModel[], named: unknown): Options {
  const rank = ({ vendor, id }: EditorModel): number =>
    (vendor === COPILOT ? 0 : 3) + (/sonnet/i.test(id) ? 0 : id === "auto" ? 2 : 1);
  const [best] = models.toSorted(
    (a, b) =>
      rank(a) - rank(b) ||
      (/sonnet/i.test(a.id) ? b.id.localeCompare(a.id, "en", { numeric: true }) : b.maxInputTokens - a.maxInputTokens),
  );
  const offered = named ? models.find((model) => fullName(model) === named) : best;
  if (!offered && models.length > 0)
    throw new UserError("no-model", say("The editor no longer offers {0}; choose another verifier.", String(named)));
  return { offered, editorModel: offered && fullName(offered) };
}

function fullName({ vendor, id }: EditorModel): string {
  return `${vendor}/${id}`;
}
