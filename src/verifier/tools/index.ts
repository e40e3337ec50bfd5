import type { Repeatable } from "../../browser/actions";
import type { Remote } from "../../browser/remote";
import type { Config } from "../../domain/config";
import type { Part } from "../../domain/evaluation";
import type { Emit } from "../../domain/events";
import type { BrowserEntry, Ledger } from "../../domain/ledger";
import type { Step } from "../../gate/commands";
import type { Work } from "../../git";
import type { Sandbox } from "../../sandbox/types";
import type { Tool } from "../agent";
import { browserTool } from "./browser";
import { readFileTool, searchTool, showDiffTool } from "./read";
import { runCommandTool } from "./run-command";

/** The tools with which a verifier examines the work. Every kind of verifier is served these. */
export function examiningTools(context: ToolContext, without: Part[], hasPages: boolean): Tool[] {
  const running = without.includes("commands") ? [] : [runCommandTool(context)];
  const browsing = without.includes("browser") ? [] : [browserTool(context, hasPages)];
  return [...running, ...browsing, readFileTool(context), searchTool(context), showDiffTool(context)];
}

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
  trials: {
    /** Runs a command that went wrong on the base too, if that is quick and safe. */
    tryAtOnce(run: Step): Promise<Step | undefined>;
    /** Builds the base as the branch has been built so far. */
    build(): Promise<void>;
    /** How to do again each browser step that succeeded. */
    pageSteps: Map<BrowserEntry, Repeatable>;
  };
  /** Files to store with the run, by path within its folder. */
  attachments: Map<string, Buffer>;
  /** Undefined when none is installed. */
  browser: Remote | undefined;
  baseBrowser: Remote | undefined;
  /** Whether the sandbox may use the network. */
  network: boolean;
  /** The size of each image that was sent to the verifier, by its name. */
  images: Map<string, number>;
  /** The changed code that nothing has run so far, in words for the verifier. Empty if it has heard just that. */
  describeUnrun(): string;
}
