import type { Remote } from "../../browser/remote";
import type { Config } from "../../domain/config";
import type { Emit } from "../../domain/events";
import type { Ledger } from "../../domain/ledger";
import type { Work } from "../../git";
import type { Sandbox } from "../../sandbox/types";

/** What the tools that only read need. The planner has no more than this. */
export interface ReadingContext {
  work: Work;
  ledger: Ledger;
  /** The task's own files, which the tools neither show nor search. */
  withheld: string[];
  emit: Emit;
}

export interface ToolContext extends ReadingContext {
  sandbox: Sandbox;
  config: Config;
  /** Files to store with the run, by path within its folder. */
  attachments: Map<string, Buffer>;
  /** Undefined when none is installed. */
  browser: Remote | undefined;
  /** Whether the sandbox may use the network. */
  network: boolean;
  /** The size of each image that was sent to the verifier, by its name. */
  images: Map<string, number>;
}
