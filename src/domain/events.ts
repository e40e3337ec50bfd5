import type { Base } from "./change";
import { say } from "./message";
import type { Phrase } from "./phrase";
import type { ReportedCheck, Row } from "./report";
import type { Limits, Usage } from "./usage";

/** What a run tells whoever is watching. The same events feed the tree, the terminal and the log. */
export type RunEvent =
  | { type: "started"; branch: string; base: Base; changedFiles: number }
  /** Sent once, before the first request to a model. */
  | { type: "payer"; model: string; payer: string; phrase?: Phrase; limits: Limits; isUnpriced?: boolean }
  | { type: "activity"; text: string; phrase?: Phrase }
  | { type: "usage"; usage: Usage }
  | { type: "checks"; checks: ReportedCheck[] }
  /** A verdict that got through the gate. The report has the last word. */
  | { type: "verdict"; row: Row }
  | { type: "notice"; text: string; phrase?: Phrase };

export type PayerEvent = Extract<RunEvent, { type: "payer" }>;
export type Emit = (event: RunEvent) => void;

/** Says what the run is doing now. The key and arguments are those of `say`. */
export function activity(key: string, ...args: string[]): RunEvent {
  const { message, phrase } = say(key, ...args);
  return { type: "activity", text: message, phrase };
}
