import type { Repeatable } from "../../browser/actions";
import { BrowserBroke, type Remote, remoteBrowser } from "../../browser/remote";
import { perform, prepareServer, Refusal, type Stage, withPlaces } from "../../browser/stage";
import { activity } from "../../domain/events";
import type { Side } from "../../domain/execution";
import { type BrowserEntry, type CommandEntry, type LedgerEntry, ledgerEntries } from "../../domain/ledger";
import { isBuild } from "../../gate/builds";
import { gate } from "../../gate/gate";
import { listQuotes, shows } from "../../gate/pages";
import type { Sandbox } from "../../sandbox";
import type { Run } from "./run";

export type PageSteps = Map<BrowserEntry, Repeatable>;

/** Undefined when no browser is installed. It starts on first use. */
export function openBrowser({ conditions, assessment }: Run, sandbox: Sandbox, on: Side): Remote | undefined {
  const executable = conditions.browser?.executable;
  const network = conditions.sideEffects === "network";
  return executable ? remoteBrowser(sandbox, { executable, network, withheld: assessment.withheld }, on) : undefined;
}

/**
 * Learns which quotes of a page the work brought about. It repeats the verifier's steps on the base and then on the
 * branch, where a quote that held a time or a random id does not come again. It ends every process, so it comes last.
 */
export async function tryPages(run: Run, sandbox: Sandbox, steps: PageSteps, budgetMs: number): Promise<void> {
  const { facts } = run;
  const wanted = gate(facts)
    .filter(({ strength, standing }) => strength === "ran" && !standing)
    .flatMap(({ id }) => facts.claims?.filter((claim) => claim.id === id) ?? [])
    .flatMap(listQuotes)
    .flatMap((quote) => {
      const entry = [...steps.keys()].findLast(({ observed }) => shows(observed, quote));
      return entry ? [{ quote, entry }] : [];
    });
  const setupMs = ledgerEntries(facts.ledger, "command").find(({ by }) => by === "setup")?.durationMs ?? 0;
  // With the network, a step that is done again could have an effect outside.
  const mayRepeat = run.conditions.sideEffects === "workspace" && !facts.contract.noDiff && !facts.stopped;
  if (wanted.length === 0 || !mayRepeat || setupMs * 3 > budgetMs) return;
  const deadline = Date.now() + budgetMs;
  const upTo = (quotes: typeof wanted): LedgerEntry[] =>
    facts.ledger.slice(0, Math.max(...quotes.map(({ entry }) => facts.ledger.indexOf(entry))) + 1);

  run.meter.emit(activity("Repeating the browser's steps on the base"));
  const onBase = await repeatSteps(run, sandbox, "base", upTo(wanted), steps, deadline);
  const lacking = wanted.filter(
    ({ quote, entry }) => onBase.has(entry) && ![...onBase.values()].some((observed) => shows(observed, quote)),
  );
  if (lacking.length === 0) return;
  const again = await repeatSteps(run, sandbox, "branch", upTo(lacking), steps, deadline);
  for (const { quote, entry } of lacking) {
    if (shows(again.get(entry) ?? "", quote)) entry.lackingOnBase = [...(entry.lackingOnBase ?? []), quote];
  }
}

/** What each step showed on a fresh side, as far as that side could be built, served and opened. */
async function repeatSteps(
  run: Run,
  sandbox: Sandbox,
  on: Side,
  entries: LedgerEntry[],
  steps: PageSteps,
  deadline: number,
): Promise<Map<BrowserEntry, string>> {
  const stage: Stage = { sandbox, on, config: run.config, network: run.conditions.sideEffects === "network" };
  const shown = new Map<BrowserEntry, string>();
  const browser = openBrowser(run, sandbox, on);
  // Where the sides share their ports, this also keeps one's server from answering for the other.
  await sandbox.restart();
  await sandbox.run({ command: "exit 0", on, timeoutMs: 10_000 });
  const setup = ledgerEntries(run.facts.ledger, "command").findLast((each) => each.by === "setup" && each.on === on);
  if (!browser || (setup && setup.exitCode !== 0)) return shown;
  const { directory } = await sandbox.placesOn(on);

  try {
    for (const entry of entries) {
      if (Date.now() > deadline) break;
      if (entry.kind === "command" && leadsToPage(entry)) {
        const { command, background, durationMs, by } = entry;
        const timeoutMs = Math.max(15_000, durationMs * 3);
        const { exitCode } = await sandbox.run({ command, on, background, timeoutMs, exempt: by === "pinned" });
        if (exitCode !== 0 && isBuild(entry)) break;
      }
      const step = entry.kind === "browser" && steps.get(entry);
      if (!step) continue;
      const action = await withPlaces(step.action, stage);
      if ((await prepareServer(action, stage))?.isReady === false) break;
      const { problem, observed } = await perform(action, () => browser("repeat", { ...step, action }), stage);
      // A server that does not answer shows nothing about its pages.
      if (problem && action.action === "open" && !problem.includes("ERR_FILE_NOT_FOUND")) break;
      shown.set(entry, observed.replaceAll(directory, sandbox.directory));
    }
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof BrowserBroke)) throw error;
  }
  return shown;
}

/** Any command of the verifier's may have started a server or filled a database. Test runs take long, and are left out. */
function leadsToPage(entry: CommandEntry): boolean {
  const { on, by, timedOut, tests } = entry;
  const hasSeeded = on === "branch" && by === "pinned" && !!entry.changedData && !timedOut;
  return isBuild(entry) || hasSeeded || (on === "branch" && by === "verifier" && !timedOut && !tests);
}
