import type { BrowserEntry, CommandEntry, Ledger } from "../domain/ledger";
import { say } from "../domain/message";
import type { ChangedCode, CodeFile, CodeLine, Reach, Recording, Span } from "../domain/reach";
import { joinRecordings } from "../domain/recordings";
import type { Evidence, Row } from "../domain/report";
import { listSome, oneLine } from "../domain/text";
import { isRed } from "./commands";

/** What reach is worked out from. */
export interface ReachRecord {
  ledger: Ledger;
  /** Undefined when nothing is recorded. */
  code?: ChangedCode;
  /** A fault that was planted in the changed code broke a command, though no recorder saw that code run. */
  ranUnrecorded?: boolean;
}

/** Undefined for a change that holds no code to run. */
export function measureReach(record: ReachRecord): Reach | undefined {
  const { ledger, code, ranUnrecorded } = record;
  if (!code || code.files.length + code.foreign.length === 0) return undefined;
  const { ran, unmapped } = joinRecordings(listRuns(ledger).map(({ reach }) => reach));
  const missed = findUnrunCode(record).flatMap(({ file, lines }) => listPlaces(file.path, lines));
  const reach: Reach = { ran: toSpans(ran), unrun: [], unrunFunctions: [], missed, unmeasured: [] };
  for (const { path, lines } of code.files) {
    const hasRun = new Set(ran[path]);
    const unrun = lines.filter(({ line, kind }) => kind !== "declaration" && !hasRun.has(line));
    if (unrun.length === 0) continue;
    if (ranUnrecorded || unmapped.includes(path)) {
      reach.unmeasured.push({ path, why: unmapped.includes(path) ? "unmapped" : "unrecorded" });
      continue;
    }
    reach.unrun.push(...toSpans({ [path]: unrun.map(({ line }) => line) }));
    const entered = new Set(lines.filter(({ line }) => hasRun.has(line)).map(({ owner }) => owner?.line));
    reach.unrunFunctions.push(
      ...listPlaces(
        path,
        unrun.filter(({ owner }) => owner && !entered.has(owner.line)),
      ),
    );
  }
  reach.unmeasured.push(...code.foreign.map((path) => ({ path, why: "language" as const })));
  return reach;
}

/**
 * The lines of which a pass needs at least one to have run, if it is certain that none has. These are the lines in
 * functions, or the calls of a script where no function changed. A run that went wrong supports no pass, so it does not count.
 */
export function findUnrunCode({ ledger, code, ranUnrecorded }: ReachRecord): { file: CodeFile; lines: CodeLine[] }[] {
  const runs = listRuns(ledger);
  if (!code || code.foreign.length > 0 || ranUnrecorded || runs.some(({ reach }) => reach?.unmapped.length)) return [];
  const sound = runs.filter((entry) => (entry.kind === "browser" ? !entry.failed : !isRed(entry)));
  const { ran } = joinRecordings(sound.map(({ reach }) => reach));
  const select = (wanted: CodeLine["kind"]) =>
    code.files
      .map((file) => ({ file, lines: file.lines.filter(({ kind }) => kind === wanted) }))
      .filter(({ lines }) => lines.length > 0);
  const needed = select("function").length > 0 ? select("function") : select("call");
  return needed.some(({ file, lines }) => lines.some(({ line }) => ran[file.path]?.includes(line))) ? [] : needed;
}

/** A model's passes rest on nothing when none of the changed code ran, so the standing criterion goes to a person. */
export function holdForReach(rows: Row[], reach: Reach | undefined): Row[] {
  if (!reach?.missed.length || rows.some(({ verdict }) => verdict === "fail")) return rows;
  const { message: note, phrase } = say(
    "No successful command or page ran any of the changed code: {0}. Loading a module does not run its functions, and a skipped test runs nothing. Add a test or a check that runs it and verify again, or try it yourself and sign this off.",
    listSome(reach.missed.map(namePlace)),
  );
  return rows.map((row) =>
    row.standing && row.verdict === "pass" && row.decidedBy === "verifier"
      ? { ...row, verdict: "unverifiable", strength: null, decidedBy: "unrun", note, phrase }
      : row,
  );
}

/** What several runs of the same work reached between them. */
export function joinReach(reaches: (Reach | undefined)[]): Reach | undefined {
  const all = reaches.filter((reach) => reach !== undefined);
  const [first] = all;
  if (!first) return undefined;
  const expand = (spans: Span[]): Recording["ran"] => {
    const ran: Recording["ran"] = {};
    for (const { path, line, endLine } of spans)
      ran[path] = [...(ran[path] ?? []), ...Array.from({ length: endLine - line + 1 }, (_, index) => line + index)];
    return ran;
  };
  const { ran } = joinRecordings(all.map((reach) => ({ ran: expand(reach.ran), unmapped: [] })));
  const unmeasured = new Map(all.flatMap((reach) => reach.unmeasured.map((file) => [file.path, file] as const)));
  const unrun = Object.entries(expand(first.unrun.filter(({ path }) => !unmeasured.has(path)))).map(([path, lines]) => [
    path,
    lines.filter((line) => !ran[path]?.includes(line)),
  ]);
  return {
    ran: toSpans(ran),
    unrun: toSpans(Object.fromEntries(unrun)),
    unrunFunctions: first.unrunFunctions.filter((place) =>
      all.every(({ unrunFunctions }) => unrunFunctions.some((each) => namePlace(each) === namePlace(place))),
    ),
    missed: all.every(({ missed }) => missed.length > 0) ? first.missed : [],
    unmeasured: [...unmeasured.values()],
  };
}

/** Such as "sub (src/m.js:2)". */
export function namePlace({ name, path, line }: Reach["missed"][number]): string {
  return oneLine(name ? `${name} (${path}:${line})` : `${path}:${line}`);
}

/** The changed lines that a verdict's commands ran, and its pages from their opening to what it cites of them. */
export function findProofLines({ commands, screenshots, quotes }: Evidence, ledger: Ledger): Span[] {
  const fromPages = quotes.filter((quote) => !commands.some(({ output }) => oneLine(output).includes(quote)));
  const citedSteps = [
    ...screenshots.map(({ file, steps }) =>
      steps.length === 0 ? -1 : ledger.findLastIndex((entry) => entry.kind === "screenshot" && entry.file === file),
    ),
    ...fromPages.map((quote) =>
      ledger.findIndex(
        (entry) => entry.kind === "browser" && oneLine(entry.observed).includes(quote.replace(/…$/, "")),
      ),
    ),
  ];
  const actions = citedSteps.flatMap((step) => {
    const earlier = ledger.slice(0, step + 1).filter((entry) => entry.kind === "browser");
    return earlier.slice(earlier.findLastIndex((entry) => entry.step.startsWith("open ")));
  });
  const runs = listRuns([...commands.flatMap(({ step }) => ledger[step] ?? []), ...actions]);
  return toSpans(joinRecordings(runs.map(({ reach }) => reach)).ran);
}

/** Each function that the lines lie in, once, and each line that lies in none. */
function listPlaces(path: string, lines: CodeLine[]): Reach["missed"] {
  return [...new Map(lines.map(({ line, owner }) => [owner?.line ?? line, { path, line, ...owner }])).values()];
}

function listRuns(ledger: Ledger): (CommandEntry | BrowserEntry)[] {
  return ledger.filter((entry) => entry.kind === "command" || entry.kind === "browser");
}

function toSpans(linesByFile: Record<string, number[]>): Span[] {
  const spans: Span[] = [];
  for (const path of Object.keys(linesByFile).sort()) {
    for (const line of linesByFile[path] ?? []) {
      const last = spans.at(-1);
      if (last?.path === path && last.endLine === line - 1) last.endLine = line;
      else spans.push({ path, line, endLine: line });
    }
  }
  return spans;
}
