import { findRewritten } from "../../checks/rewritten";
import { decodeText } from "../../domain/change";
import { ledgerEntries } from "../../domain/ledger";
import { oneLine, plainText, splitLines } from "../../domain/text";
import { isRed } from "../../gate/commands";
import { gate } from "../../gate/gate";
import { environmentGap } from "../../gate/missing";
import { findPlaces } from "../../gate/places";
import type { Sandbox } from "../../sandbox";
import { runAndRecord } from "../../verifier/tools/run-command";
import { PINNED_TIMEOUT_MS } from "./conditions";
import { currentChecks } from "./report";
import type { Run } from "./run";

/** Runs the task's commands and then each criterion's check, once each, and notes what the gate needs to know of them. */
export async function runPinnedCommands(run: Run, sandbox: Sandbox): Promise<void> {
  const { facts, meter, assessment } = run;
  const checks = checksToRun(run);
  for (const command of new Set([...facts.contract.verificationCommands, ...checks])) {
    meter.emit({ type: "activity", text: `Running ${oneLine(command, 80)}` });
    const request = { command, on: "branch" as const, timeoutMs: PINNED_TIMEOUT_MS, exempt: true };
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
  meter.emit({ type: "checks", checks: await currentChecks(run) });
  for (const row of gate(facts)) if (row.decidedBy === "check") meter.emit({ type: "verdict", row });
}

export function checksToRun({ facts: { contract, only } }: Run): string[] {
  return contract.criteria.flatMap(({ check }, index) => (check && (!only || only.includes(index + 1)) ? [check] : []));
}

/** Why a model could only find out, at a price, that the project cannot start here. */
export function findBlocker({ facts }: Run, sandbox: Sandbox): string | undefined {
  const runs = ledgerEntries(facts.ledger, "command");
  const setup = runs.find(({ by }) => by === "setup");
  const setupGap = setup && environmentGap(setup);
  if (setupGap) return `The setup command could not run, so no model was asked. ${setupGap}`;
  const isFelt = runs.some((entry) => environmentGap(entry));
  const isDisproved = runs.length > 0 && !runs.some(isRed);
  const missing = sandbox.missingDependencies.find(({ blocking }) => isFelt || (blocking && !isDisproved));
  return missing && `${missing.message} No model was asked; force the run to ask one anyway.`;
}
