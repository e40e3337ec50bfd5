import { UserError } from "../../domain/errors";
import { say } from "../../domain/message";
import type { EditorModel } from "../models/editor-chat";
import { type Kind, type Options, paidBy } from "./kind";

/** One of the editor's own models. They report no tokens and no price, so the limits on turns and time bound the bill. */
export const editor: Kind = {
  name: "editor",
  settings: [{ name: "editorModel", inEditor: "choice" }],
  needsEditor: true,
  offers: (models) =>
    models.map((model) => ({
      group: say("The editor's models"),
      icon: "sparkle",
      label: model.name,
      description: model.vendor,
      sets: { editorModel: fullName(model) },
    })),
  async connect({ offered }, askEditor) {
    if (!offered || !askEditor)
      throw new UserError("no-model", say("This editor offers no model; choose another verifier."));
    const { workThroughEditor } = await import("../models/editor-chat");
    return {
      kind: "editor",
      model: offered.name,
      ...paidBy(say("your {0} account in the editor", offered.vendor)),
      contextTokens: offered.maxInputTokens,
      isUnpriced: true,
      work: workThroughEditor(offered, askEditor),
    };
  },
};

/** The one that was named. By default a Sonnet, which the prompt was written for, and else the one that holds the most. */
export function pickEditorModel(models: EditorModel[], named: unknown): Options {
  const newestFirst = models.toSorted((a, b) => b.id.localeCompare(a.id, "en", { numeric: true }));
  const offered = named
    ? models.find((model) => fullName(model) === named)
    : (newestFirst.find(({ id }) => /sonnet/i.test(id)) ??
      models.toSorted((a, b) => b.maxInputTokens - a.maxInputTokens)[0]);
  if (!offered && models.length > 0)
    throw new UserError("no-model", say("The editor no longer offers {0}; choose another verifier.", String(named)));
  return { offered, editorModel: offered && fullName(offered) };
}

function fullName({ vendor, id }: EditorModel): string {
  return `${vendor}/${id}`;
}
