import { z } from "zod";

/** The key and arguments from which `say` made the English text that stands beside it. */
export const Phrase = z.object({
  key: z.string(),
  /** The editor's wording, where the advice differs from a terminal's. */
  editorKey: z.string().optional(),
  get args() {
    return z.array(z.union([z.string(), Phrase]));
  },
});
export type Phrase = z.infer<typeof Phrase>;

export const StoredMessage = z.object({ message: z.string(), phrase: Phrase.optional() });
