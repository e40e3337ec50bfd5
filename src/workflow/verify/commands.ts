import { findRewritten } from "../../checks/rewritten";
import { decodeText } from "../../domain/change";
import { activity } from "../../domain/events";
import { ledgerEntries } from "../../domain/ledger";
import { advise, type Message, say } from "../../domain/message";
import { oneLine, plainText, splitLines } from "../../domain/text";
import { findPlaces } from "../../gate/citations";
import { isRed } from "../../gate/commands";
import { gate } from "../../gate/gate";
import { environmentGap } from "../../gate/missing";
import type { Sandbox } from "../../sandbox";
import { findUndeclared, runAndRecord } from "../../verifier/tools/run-command";
import { PINNED_TIMEOUT_MS } from "./conditions";
import { currentChecks, type Run } from "./run";

/** Runs the task's commands and then each criterion's check, once each, and notes what the gate needs to know of them. */
export async function runPinnedCommands(run: Run, sandbox: Sandbox): Promise<void> {
  const { facts, meter, assessment } = run;
  const checks = checksToRun(run);
  for (const command of new Set([...facts.contract.verificationCommands, ...checks])) {
    meter.emit(activity("Running {0}", oneLine(command, 80)));
    const request = { command, on: "branch" as const, timeoutMs: PINNED_TIMEOUT_MS, exempt: true, recorded: true };
    const { entry } = await runAndRecord(sandbox, facts.ledger, request, "pinned");
    if (!checks.includes(command)) continue;
    if (isRed(entry)) {
      const named = findPlaces(plainText(entry.output), facts.root).map(({ path }) => path);
      for (const [path, bytes] of await assessment.work.files.read(named))
        facts.lineCounts.set(path, splitLines(decodeText(bytes)).length);
    } else {
      const rewritten = await findRewritten(command, assessment.work);
      if (rewritten) facts.rewrittenChecks.set(command, rewritten);
    }
  }
  // Only the base's own setup tells whether it is the work that made ours fail.
  if (ledgerEntries(facts.ledger, "command").some((entry) => entry.by === "setup" && isRed(entry) && !entry.timedOut))
    await sandbox.run({ command: "exit 0", on: "base", timeoutMs: 10_000 });
  meter.emit({ type: "checks", checks: await currentChecks(run) });
  for (const row of gate(facts)) if (row.decidedBy === "check") meter.emit({ type: "verdict", row });
}

function checksToRun({ facts: { contract, only } }: Run): string[] {
  return contract.criteria.flatMap(({ check }, index) => (check && (!only || only.includes(index + 1)) ? [check] : []));
}

/**
 * Why a model could only find out, at a price, that the project cannot start here. A lack that leaves any of the changed
 * files or pinned commands in working order is none.
 */
export async function findBlocker({ facts }: Run, sandbox: Sandbox): Promise<Message | undefined> {
  const lack = sandbox.missingServices.find(({ isSlip }) => !isSlip);
  if (lack) return withWayOut(lack);
  const runs = ledgerEntries(facts.ledger, "command").filter(({ on }) => on === "branch");
  if (runs.some((entry) => !isRed(entry))) return undefined;
  const setup = runs.find(({ by }) => by === "setup");
  const setupGap = setup && !(await findUndeclared(setup, sandbox)) && environmentGap(setup);
  if (setupGap) return withWayOut(say("The setup command could not run. {0}", setupGap));
  const blocking = sandbox.missingDependencies.filter(({ blocks }) => blocks.length > 0);
  const blocked = new Set(blocking.flatMap(({ blocks }) => blocks));
  const canStart = facts.changes.some(({ path, scope }) => scope !== "own" && !blocked.has(path));
  if (blocking.length === 0 || canStart) return undefined;
  return withWayOut(blocking.map(({ message }) => message).join(" "));
}

function withWayOut(why: string | Message): Message {
  return advise(
    "{0} No model was asked; --force asks one anyway.",
    "{0} No model was asked; “Verify again, ignoring the last answer” asks one anyway.",
    why,
  );
}
