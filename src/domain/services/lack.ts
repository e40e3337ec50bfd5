import { z } from "zod";
import { Phrase } from "../phrase";

/** A server that is not there for commands, with a sentence that says why and names the fix. */
export const ServiceLack = z.object({ name: z.string(), message: z.string(), phrase: Phrase.optional() });
export type ServiceLack = z.infer<typeof ServiceLack>;
