import { findBrowser, type InstalledBrowser } from "../../browser/find";
import type { Config } from "../../domain/config";
import { UserError } from "../../domain/errors";
import { activity, type Emit } from "../../domain/events";
import type { Isolation, SideEffects } from "../../domain/execution";
import type { Ledger } from "../../domain/ledger";
import type { Message } from "../../domain/message";
import { oneLine } from "../../domain/text";
import { describeExposed } from "../../git";
import {
  describeEnvEdits,
  detectIsolation,
  openSandbox,
  readLimits,
  type Sandbox,
  type SandboxOptions,
} from "../../sandbox";
import type { Agreement } from "../agreement/agreement";
import { settleNetwork } from "./network";

/** What the user allows. None of it can come from the repository. */
export interface Permissions {
  /** Consent to run a model's commands with no sandbox. */
  noSandbox?: boolean;
  /** Grants the network for this run alone, where the repository asks for it. */
  allowNetwork?: boolean;
  /** Further variables and read-only paths for the sandbox. */
  passEnvironment?: string[];
  readablePaths?: string[];
  /** The program of Chrome, Edge or Chromium. By default TASKVERIFY_BROWSER, else the first that is found. */
  browserPath?: string;
}

/** How commands will run. */
export interface Conditions extends Permissions {
  isolation: Isolation;
  sideEffects: SideEffects;
  setupHasNetwork: boolean;
  browser: InstalledBrowser | undefined;
  notices: (string | Message)[];
}

export const PINNED_TIMEOUT_MS = 10 * 60_000;

/** Throws UserError "no-sandbox" if a model's commands are to run, there is no sandbox, and the user has not consented. */
export async function settleConditions(
  { project, work }: Agreement,
  config: Config,
  permissions: Permissions,
  runsModelCommands: boolean,
): Promise<Conditions> {
  // A limit that is no number is named before the run begins.
  readLimits();
  const { isolation, problem } = permissions.noSandbox
    ? { isolation: "none" as const, problem: "" }
    : await detectIsolation();
  if (isolation === "none" && runsModelCommands && !permissions.noSandbox) {
    const reason = (problem ?? "There is no sandbox here.").replace(/\.$/, "");
    throw new UserError("no-sandbox", `${reason}; or allow the model's commands to run unconfined with --no-sandbox.`);
  }
  const network = await settleNetwork(project.repository, config, permissions.allowNetwork);
  const notices = [
    isolation === "none" &&
      `There was no sandbox: commands ran in a copy of the work, with your rights. ${problem ?? ""}`.trim(),
    ...network.notices,
    ...describeExposed(work),
    ...(await describeEnvEdits(work)),
  ].filter((notice) => notice !== false);
  const { passEnvironment, readablePaths = [], browserPath } = permissions;
  const browser = runsModelCommands ? findBrowser(project.repository.root, browserPath || undefined) : undefined;
  return {
    passEnvironment,
    readablePaths: browser ? [...readablePaths, browser.installation] : readablePaths,
    browser,
    isolation,
    sideEffects: network.forAll ? "network" : "workspace",
    setupHasNetwork: network.forSetup,
    notices,
  };
}

/** Opens the snapshot and its sandbox. Each run of the setup command goes into the ledger. */
export function openSandboxFor(
  { work, contract }: Agreement,
  config: Config,
  conditions: Conditions,
  { ledger, signal, emit }: { ledger: Ledger; signal: AbortSignal; emit: Emit },
  use: Pick<SandboxOptions, "watched" | "expectsTrials"> = {},
): Promise<Sandbox> {
  const command = config.setup;
  emit(command ? activity("Setting up: {0}", oneLine(command, 80)) : activity("Taking a snapshot"));
  return openSandbox({
    ...conditions,
    work,
    ...use,
    signal,
    services: config.services,
    env: config.env,
    generated: [...config.generated, ...contract.generated],
    setup: command ? { command, network: conditions.setupHasNetwork, timeoutMs: PINNED_TIMEOUT_MS } : undefined,
    onSetup: (on, execution) =>
      ledger.push({
        kind: "command",
        command: command ?? "",
        on,
        by: "setup",
        expectExit: 0,
        background: false,
        ...execution,
      }),
    onWait: () => emit(activity("Waiting for another run of this repository")),
  });
}
