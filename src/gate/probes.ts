import { posix } from "node:path";
import type { CommandEntry, Ledger } from "../domain/ledger";
import { isTestPath } from "../domain/paths";
import { type Probe, ROOT_MARK, SCRATCH_MARK, type Visit } from "../domain/probe";
import type { AxisRow, Evidence, Row } from "../domain/report";
import { oneLine } from "../domain/text";
import { hasBuilt, isInRepository } from "./builds";
import { commandSteps, isRed, type Step } from "./commands";
import { readTestRun } from "./test-runs";

/** The folders of a run, as its commands saw them. */
export interface Places {
  directory: string;
  scratch: string;
  temporary: string;
}

const LOOPBACK = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(?:['"]?(?::|, *(?:port: *)?)(\d{2,5})\b)?/g;
const LEAVES_A_PROCESS = /(?<![&>|<])&(?![&>\w])|\bnohup\b/;
const WAIT_FOR_A_PERSON = 'echo "Ready, with SCRATCH=$SCRATCH. Ctrl-C ends it."; sleep 3600';
const SCRATCH_OF_VERSION_1 = "/tmp/taskverify-scratch";

/** The ledger as it is stored: each command that is cited or went wrong has its probe. */
export function withProbes(ledger: Ledger, evidence: Evidence[], places: Places): Ledger {
  const cited = new Set(evidence.flatMap(({ commands }) => commands.map(({ step }) => step)));
  return ledger.map((entry, step) =>
    entry.kind === "command" && isOnTheWay(entry) && (cited.has(step) || isRed(entry))
      ? { ...entry, probe: makePortable(traceProbe(ledger, { step, entry }), places, usesTemporary(ledger, step)) }
      : entry,
  );
}

/** The stored probe of a command. `firstStep` is where the ledger of its own run begins. */
export function findProbe(ledger: Ledger, { step, entry }: Step, firstStep = 0): Probe {
  if (entry.probe) return entry.probe;
  // Version 1 did not record what a command left, so any earlier one may have prepared this one.
  const earlier = listEarlier(ledger, step).filter(
    (each) =>
      (entry.by === "verifier" || each.entry.by === "pinned") &&
      each.step >= firstStep &&
      (each.entry.command.includes("SCRATCH") ? !each.entry.timedOut : isRepeatable(each.entry) && !ranTests(each)),
  );
  const servers = listServers(ledger, { step, entry });
  const probe = withPorts({
    steps: earlier.map((each) => toCommandStep(each, servers)),
    command: entry.command,
    addedTests: [],
  });
  return mapTexts(probe, (text) => replacePath(text, SCRATCH_OF_VERSION_1, SCRATCH_MARK));
}

/** Gives each fail that was seen in a browser what it takes to see it again. */
export function withVisits<Kind extends Row | AxisRow>(rows: Kind[], ledger: Ledger, places?: Places): Kind[] {
  return rows.map((row) => {
    const visits = places && row.verdict === "fail" ? traceVisits(ledger, row.evidence, places) : [];
    return visits.length > 0 ? { ...row, evidence: { ...row.evidence, visits } } : row;
  });
}

/** For each page that the evidence shows or quotes, the steps that lead to it and what serves it. */
function traceVisits(ledger: Ledger, { screenshots, quotes, commands }: Evidence, places: Places): Visit[] {
  const says = (text: string, quote: string): boolean => oneLine(text).includes(quote.replace(/…$/, ""));
  const shown = screenshots.map(({ file, steps }) => ({
    step: ledger.findLastIndex((entry) => entry.kind === "screenshot" && entry.file === file),
    steps,
  }));
  const ofPages = quotes.filter((quote) => !commands.some(({ output }) => says(output, quote)));
  const step = ledger.findLastIndex(
    (entry) => entry.kind === "browser" && ofPages.some((quote) => says(entry.observed, quote)),
  );
  const quoted = ledger[step];
  if (quoted?.kind === "browser") shown.push({ step, steps: quoted.trail ?? [] });
  const distinct = new Map(shown.filter(({ steps }) => steps.length > 0).map((each) => [`${each.steps}`, each]));
  return [...distinct.values()].map(({ step, steps }) => {
    const command = steps.join("\n");
    const besideServer = /https?:/.test(command);
    const probe = traceProbe(ledger, { step, entry: { command, output: "", besideServer } });
    if (probe.steps.length === 0) return { steps };
    return {
      steps,
      probe: makePortable({ ...probe, command: WAIT_FOR_A_PERSON }, places, usesTemporary(ledger, step)),
    };
  });
}

/** A command, or the steps in a browser, at a position in the ledger. */
interface Use {
  step: number;
  entry: Pick<CommandEntry, "command" | "output" | "tests" | "besideServer" | "left" | "changedData">;
}

/**
 * Follows what earlier commands were seen to leave. A script is taken as it stood. What a program made is made again,
 * because a stored copy of the project's output would never show a later break or a repair.
 */
function traceProbe(ledger: Ledger, cited: Use): Probe {
  const earlier = listEarlier(ledger, cited.step);
  const servers = listServers(ledger, cited);
  const repeated = new Set<Step>();
  const files = new Map<string, { step: number; path: string; text: string }>();
  const followed = new Set<string>();

  function repeat(run: Step): void {
    if (repeated.has(run) || !isRepeatable(run.entry)) return;
    repeated.add(run);
    follow(run.entry.command, run);
  }

  /** Adds what a command, or a script of it, names. */
  function follow(text: string, use: Use): void {
    const before = earlier.filter(({ step }) => step < use.step);
    const paths = [...new Set(before.flatMap(({ entry }) => entry.left?.map(({ path }) => path) ?? []))];
    for (const path of chooseNamed(paths, text, use)) {
      if (followed.has(`${use.step} ${path}`) || startsAnew(path, use.entry)) continue;
      followed.add(`${use.step} ${path}`);
      for (const run of before.toReversed()) {
        const left = run.entry.left?.find((file) => file.path === path);
        if (!left) continue;
        if (left.text === undefined) repeat(run);
        else {
          files.set(`${run.step} ${path}`, { step: run.step, path, text: left.text });
          follow(left.text, use);
        }
        if (startsAnew(path, run.entry)) break;
      }
    }
  }

  follow(cited.entry.command, cited);
  const mayNeedState = namesLoopback(cited, earlier);
  for (const run of earlier) {
    const isServer = servers.includes(run.step);
    // What a server was asked before may have put it into the state that the probe finds.
    const isRequest = mayNeedState && run.step > (servers[0] ?? cited.step) && namesLoopback(run, earlier);
    if (isServer || isRequest || hasBuilt(run.entry) || run.entry.changedData) repeat(run);
  }

  const steps = earlier.flatMap((run): Probe["steps"] =>
    repeated.has(run)
      ? [toCommandStep(run, servers)]
      : [...files.values()].filter(({ step }) => step === run.step).map(({ path, text }) => ({ path, text })),
  );
  const written = [...[...repeated, cited].flatMap(({ entry }) => entry.left ?? []), ...files.values()];
  const addedTests = [...new Set(written.map(({ path }) => path).filter(isAddedTest))];
  const changesData = [...repeated, cited].some(({ entry }) => entry.changedData);
  return withPorts({ steps, command: cited.entry.command, addedTests, ...(changesData && { changesData }) });
}

function listEarlier(ledger: Ledger, before: number): Step[] {
  return commandSteps(ledger).filter(({ step, entry }) => step < before && isOnTheWay(entry));
}

/** The setup command runs by itself in every snapshot, and our own control runs come after the verdicts. */
function isOnTheWay({ on, by }: CommandEntry): boolean {
  return on === "branch" && (by === "verifier" || by === "pinned");
}

/** A reproduction is pasted into the user's checkout, where a command that changed the work would change their files. */
function isRepeatable({ timedOut, touched, by }: CommandEntry): boolean {
  return !timedOut && (touched.length === 0 || by === "pinned");
}

function ranTests({ entry }: Use): boolean {
  return readTestRun(entry) !== undefined;
}

function isAddedTest(path: string): boolean {
  return isInRepository(path) && isTestPath(path);
}

/** The name by which a text would refer to a path: an added test's own, and otherwise that of its outermost folder. */
function toName(path: string): string {
  return isAddedTest(path) ? posix.basename(path) : (path.replace(/^(\$SCRATCH|\/tmp)\//, "").split("/")[0] ?? "");
}

function chooseNamed(paths: string[], text: string, use: Use): string[] {
  const named = paths.filter((path) => {
    const [name, stem] = [toName(path), posix.parse(toName(path)).name].map(escapePattern);
    return new RegExp(`(?<![\\w.-])${name}(?![\\w-])|/${stem}['"]|(import|from|-m) ${stem}\\b`).test(text);
  });
  const inScratch = (path: string): boolean => path.startsWith("$SCRATCH/");
  const takesFolder = /(\$\{?SCRATCH\}?|-scratch)"?(\/?"?(\s|;|$)|\/\*)/.test(text) && !named.some(inScratch);
  // A test runner finds added tests by itself.
  const findsTests = ranTests(use) && !named.some(isAddedTest);
  return paths.filter(
    (path) => named.includes(path) || (takesFolder && inScratch(path)) || (findsTests && isAddedTest(path)),
  );
}

/** Whether a command replaces the file whole, so that nothing which wrote it earlier matters. */
function startsAnew(path: string, { command, left = [] }: Use["entry"]): boolean {
  const own = left.find((file) => file.path === path);
  const name = `[^\\s;&|]*(?<![\\w.-])${escapePattern(posix.basename(path))}(?![\\w.-])`;
  return !!own && (own.text !== undefined || new RegExp(`(?<![>=])> *${name}`).test(command));
}

function namesLoopback({ step, entry }: Use, earlier: Step[]): boolean {
  const scripts = earlier.filter((run) => run.step < step).flatMap((run) => run.entry.left ?? []);
  const used = scripts.filter(({ path }) => entry.command.includes(toName(path)));
  return [entry.command, ...used.map(({ text = "" }) => text)].some((text) => text.match(LOOPBACK));
}

/** The positions of the commands that started what was running beside this one, in order. */
function listServers(ledger: Ledger, { step, entry }: Use): number[] {
  if (!entry.besideServer) return [];
  const earlier = listEarlier(ledger, step);
  const since = Math.max(
    earlier.findLastIndex((run) => !run.entry.besideServer),
    0,
  );
  return earlier
    .slice(since)
    .filter(
      ({ entry: run }, index) => index === 0 || (run.background ? !run.exitCode : LEAVES_A_PROCESS.test(run.command)),
    )
    .map((run) => run.step);
}

function toCommandStep({ step, entry }: Step, servers: number[]): Probe["steps"][number] {
  const { command, background, output } = entry;
  if (!background && !servers.includes(step)) return { command };
  return { command, server: background ? "background" : "starts", port: listPorts(output)[0] };
}

/** Gives each server the port that it named itself, or else the first that the probe uses and no other server has. */
function withPorts(probe: Probe): Probe {
  const texts = [probe.command, ...probe.steps.map((step) => ("text" in step ? step.text : step.command))];
  const free = new Set(listPorts(texts.join("\n")));
  const steps = probe.steps.map((step) => {
    if ("text" in step || !step.server) return step;
    const port = [...free].find((each) => each === step.port || step.command.includes(`${each}`)) ?? [...free][0];
    free.delete(port ?? 0);
    return { ...step, port };
  });
  return { ...probe, steps };
}

function listPorts(text: string): number[] {
  return [...text.matchAll(LOOPBACK)].flatMap(([, port]) => (port ? [Number(port)] : []));
}

function usesTemporary(ledger: Ledger, last: number): boolean {
  return listEarlier(ledger, last + 1).some(({ entry }) => entry.left?.some(({ path }) => path.startsWith("/tmp/")));
}

/** With `movesTemporary`, /tmp becomes a folder in $SCRATCH, so that the probe neither meets nor replaces other files. */
function makePortable(probe: Probe, { directory, scratch, temporary }: Places, movesTemporary: boolean): Probe {
  const inTemporary = `${SCRATCH_MARK}/tmp`;
  const marks = [
    [scratch, SCRATCH_MARK],
    [directory, ROOT_MARK],
    ...(temporary === "/tmp" ? [] : [[temporary, inTemporary]]),
    ...(movesTemporary ? [["/tmp", inTemporary]] : []),
  ].sort(([first = ""], [second = ""]) => second.length - first.length);
  const steps = probe.steps.map((step) =>
    "path" in step && movesTemporary ? { ...step, path: step.path.replace(/^\/tmp\//, "$SCRATCH/tmp/") } : step,
  );
  return mapTexts({ ...probe, steps }, (text) =>
    marks.reduce((marked, [path = "", mark = ""]) => replacePath(marked, path, mark), text),
  );
}

function mapTexts(probe: Probe, change: (text: string) => string): Probe {
  const steps = probe.steps.map((step) =>
    "text" in step ? { ...step, text: change(step.text) } : { ...step, command: change(step.command) },
  );
  return { ...probe, steps, command: change(probe.command) };
}

/** Replaces an absolute path where it stands whole, and not as the end of another path or of an address. */
export function replacePath(text: string, path: string, mark: string): string {
  return text.replace(new RegExp(`(?<![\\w.@})~-])${escapePattern(path)}(?![\\w-]|\\.\\w)`, "g"), () => mark);
}

function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
