import { z } from "zod";

/** Where a task came from that no file of the repository holds. */
export const RequestOrigin = z.object({
  /** As people name it: `#12`, `ENG-123` or a file. "" for a text that was typed, pasted or piped in. */
  source: z.string(),
  url: z.string().optional(),
  /** Whether the text listed the criteria, or a model drafted them. */
  criteria: z.enum(["listed", "drafted"]),
  /** The text is a pull request's own description. */
  isAuthorsAccount: z.boolean().optional(),
});
export type RequestOrigin = z.infer<typeof RequestOrigin>;

/** Only a person accepts a request. A hand-off freezes its wording, and accepts nothing. */
export const RequestStanding = RequestOrigin.extend({ accepted: z.boolean() });
export type RequestStanding = z.infer<typeof RequestStanding>;
