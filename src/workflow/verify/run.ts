import type { Config } from "../../domain/config";
import type { Part } from "../../domain/evaluation";
import type { Emit } from "../../domain/events";
import type { NamedRubric } from "../../domain/rubric";
import type { Limits } from "../../domain/usage";
import type { Records } from "../../gate/decisions";
import type { GateInput } from "../../gate/gate";
import type { Agent } from "../../verifier/agent";
import type { Meter } from "../../verifier/meter";
import type { TranscriptEntry } from "../../verifier/transcript";
import type { Statements } from "../../verifier/verdicts";
import type { SubjectOptions } from "../agreement/agreement";
import type { Assessment } from "./assess";
import type { Conditions, Permissions } from "./conditions";

export interface VerifyOptions extends SubjectOptions, Permissions {
  /** With none, pinned commands and git decide what they can. */
  agent?: Agent;
  limits?: Partial<Limits>;
  /** The criteria of a partial run, by id. */
  only?: number[];
  /** Asks the model even if it has answered this question before, or if dependencies seem to be missing. */
  force?: boolean;
  /** Reuses no stored answer. */
  fresh?: boolean;
  without?: Part[];
  /** A measurement: it learns nothing from earlier runs or people's decisions, and is not stored. */
  unrecorded?: boolean;
  emit?: Emit;
}

/** One verification while it is under way. */
export interface Run {
  startedAt: Date;
  assessment: Assessment;
  options: VerifyOptions;
  config: Config;
  conditions: Conditions;
  rubric: NamedRubric | undefined;
  question: string;
  /** What was stored for the task when the run began. */
  records: Records;
  meter: Meter;
  /** Grows as the run goes on, so the gate can rule at any moment. */
  facts: GateInput;
  statements: Statements;
  transcript: TranscriptEntry[];
  attachments: Map<string, Buffer>;
  notices: string[];
}
