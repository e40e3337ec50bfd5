import type { Form } from "../model";
import type { Syntax } from "../syntax/node";

/** An assertion while it still points into the syntax tree. */
export interface Claim {
  form: Form;
  relation?: string;
  subject?: Syntax;
  /** Set when the claim is about one side of the subject, such as its length. */
  aspect?: string;
  /** A string stands for a value that the assertion's name implies, such as "null". */
  expected: (Syntax | string)[];
  tolerance?: number;
  strict?: boolean;
  /** Set when the claim is true whatever the code under test does. */
  trivial?: boolean;
}
