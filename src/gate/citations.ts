import { posix } from "node:path";
import type { Change } from "../domain/change";
import { type Ledger, ledgerEntries } from "../domain/ledger";
import { type Evidence, type FileEvidence, noEvidence } from "../domain/report";
import type { Citations, Claim, ScoreClaim, Verdict } from "../domain/submission";
import { oneLine, plainText } from "../domain/text";
import { commandEvidence, latestRun, numberedSteps, objectionTo, type Step } from "./commands";

/** What citations are resolved against. */
export interface RunRecord {
  ledger: Ledger;
  changes: Change[];
  /** The task's own files, where the implementer writes its account of the work. */
  withheld: string[];
  /** The repository's root as commands print it. */
  root: string;
}

interface Resolution {
  /** The citations that resolved, as the ledger has them. */
  evidence: Evidence;
  /** One sentence for each that did not. */
  invented: string[];
  /** One sentence for each that is real but cannot back a pass. */
  unfit: string[];
}

export function resolveCitations(citations: Citations | undefined, record: RunRecord): Resolution {
  const resolution: Resolution = { evidence: noEvidence(), invented: [], unfit: [] };
  for (const cited of new Set(citations?.commands)) resolveCommand(cited, record, resolution);
  for (const cited of new Set(citations?.files)) resolveFile(cited, record, resolution);
  for (const name of new Set(citations?.screenshots)) {
    const shot = ledgerEntries(record.ledger, "screenshot").findLast((entry) => entry.name === name.trim());
    if (shot) resolution.evidence.screenshots.push({ name: shot.name, file: shot.file, steps: shot.steps });
    else resolution.invented.push(`No image named ${quoted(name)} was delivered to you.`);
  }
  const addQuotes = (quote: string | undefined, sources: string[], where: string): number => {
    const { found, lacking } = findQuotedLines(quote, sources);
    resolution.evidence.quotes.push(...found);
    for (const line of lacking)
      resolution.invented.push(
        `The quoted line ${quoted(line)} is not in ${where}; copy lines exactly, or quote none.`,
      );
    return lacking.length;
  };
  const outputs = resolution.evidence.commands.map((command) => command.output);
  const actions = ledgerEntries(record.ledger, "browser");
  const pages = actions.filter(({ failed }) => !failed).map(({ observed }) => observed);
  if (outputs.length === 0 && pages.length > 0)
    addQuotes(citations?.output, pages, "a cited command's output or a page");
  else addQuotes(citations?.output, outputs, "the output of a command that this verdict cites");

  const reports = actions.map(({ observed }) => observed);
  const invented = addQuotes(citations?.page, reports, "anything that the browser reported");
  // What a failed action reported, such as a button that cannot be clicked, shows a fault and never a success.
  if (findQuotedLines(citations?.page, pages).lacking.length > invented)
    resolution.unfit.push("What a failed browser action reported cannot back a pass; take a snapshot and quote that.");
  return resolution;
}

function resolveCommand(cited: string, { ledger, withheld }: RunRecord, resolution: Resolution): void {
  const command = commandNamed(cited, numberedSteps(ledger));
  const run = command === undefined ? undefined : latestRun(ledger, command, "branch");
  if (!run) {
    const why = command === undefined ? "was never run; cite a command by its number" : "was run only on the base";
    resolution.invented.push(`The command ${quoted(cited)} ${why}.`);
    return;
  }
  if (resolution.evidence.commands.some(({ step }) => step === run.step)) return;
  resolution.evidence.commands.push(commandEvidence(ledger, run));
  const ownFile = run.entry.by === "verifier" && withheld.find((path) => run.entry.command.includes(path));
  const objection = ownFile ? `it reads ${ownFile}, the implementer's own account` : objectionTo(run.entry);
  if (objection)
    resolution.unfit.push(`The latest run of ${quoted(run.entry.command)} cannot back a pass: ${objection}.`);
}

function commandNamed(cited: string, steps: Step[]): string | undefined {
  const number = /^\s*#(\d+)\s*$/.exec(cited)?.[1];
  if (number) return steps[Number(number) - 1]?.entry.command;
  const commands = steps.map(({ entry }) => entry.command);
  return (
    commands.findLast((command) => command.trim() === cited.trim()) ??
    commands.findLast((command) => oneLine(command) === oneLine(cited))
  );
}

function resolveFile(cited: string, record: RunRecord, resolution: Resolution): void {
  const place = parsePlace(cited, record.root);
  const refuse = (why: string): void => void resolution.invented.push(`${quoted(cited)} ${why}.`);
  if (record.withheld.includes(place.path)) {
    refuse("is the task's own file, which proves nothing about the work");
    return;
  }
  const change = record.changes.find(({ path }) => path === place.path);
  const side = change?.status === "deleted" ? { side: "base" as const } : {};
  if (place.line === undefined) {
    // A deletion, a binary file or a bare rename has no line of the work to point at.
    const lineless = change && (side.side || change.kind !== "text" || change.additions + change.deletions === 0);
    if (lineless) resolution.evidence.files.push({ path: place.path, line: 1, endLine: 1, ...side });
    else refuse('names no line; write "path:12" or "path:12-20"');
    return;
  }
  const file = { path: place.path, line: place.line, endLine: place.endLine ?? place.line, ...side };
  if (wasShown(file, record.ledger)) resolution.evidence.files.push(file);
  else refuse("is not among the lines that you were shown; read them with read_file first, or cite lines that you saw");
}

export function parsePlace(cited: string, root: string): { path: string; line?: number; endLine?: number } {
  const match = /^(.+?)(?::L?|#L)(\d{1,9})(?::\d+)?(?: ?[-–] ?L?(\d{1,9}))?$/.exec(cited.trim());
  const path = relativePath(match?.[1] ?? cited.trim(), root);
  return match ? { path, line: Number(match[2]), endLine: Number(match[3] ?? match[2]) } : { path };
}

/** A path as git spells it, from one as a model or a stack trace does. */
export function relativePath(path: string, root: string): string {
  const prefix = `${root.replaceAll("\\", "/")}/`;
  const forward = posix.normalize(path.replaceAll("\\", "/"));
  return forward.startsWith(prefix) ? forward.slice(prefix.length) : forward;
}

function wasShown({ path, line, endLine }: FileEvidence, ledger: Ledger): boolean {
  if (line < 1 || endLine < line) return false;
  const ranges = ledgerEntries(ledger, "lines").filter((entry) => entry.path === path);
  let next = line;
  for (const { start, end } of ranges.sort((a, b) => a.start - b.start))
    if (start <= next && end >= next) next = end + 1;
  return next > endLine;
}

function findQuotedLines(quote: string | undefined, sources: string[]): { found: string[]; lacking: string[] } {
  const lines = sources.flatMap((source) => plainText(source).split("\n"));
  const squeezedLines = lines.map(squeeze);
  const [found, lacking]: [string[], string[]] = [[], []];
  for (const line of plainText(quote ?? "").split("\n")) {
    const wanted = squeeze(line);
    if (/^(\.\.\.|…)?$/.test(wanted)) continue;
    const exact = squeezedLines.indexOf(wanted);
    const whole = lines[exact >= 0 ? exact : squeezedLines.findIndex((candidate) => candidate.includes(wanted))];
    // The whole line is kept, so that a quote cannot drop a "not".
    if (whole === undefined) lacking.push(line);
    else found.push(oneLine(whole, 500));
  }
  return { found, lacking };
}

function squeeze(line: string): string {
  return line.replace(/\s+/g, "");
}

function quoted(text: string): string {
  return `\`${oneLine(text, 120)}\``;
}

export interface Assessment {
  evidence: Evidence;
  /** Why the claim cannot stand as it is. Empty when it can. */
  objections: string[];
}

export function assessClaim(claim: Claim, record: RunRecord): Assessment {
  const { evidence, invented, unfit } = resolveCitations(claim.evidence, record);
  const explained = Boolean(claim.note?.trim());
  const bare = Object.values(evidence).every((items) => items.length === 0) && invented.length === 0;
  switch (claim.verdict) {
    case "pass":
      if (restsOnIrrelevant(claim, evidence, record)) unfit.push(IRRELEVANT);
      return { evidence, objections: [...invented, ...unfit, ...(bare ? [PASS_NEEDS_EVIDENCE] : [])] };
    case "fail":
      return { evidence, objections: [...invented, ...(bare || !explained ? [FAIL_NEEDS_EVIDENCE] : [])] };
    case "unverifiable":
      return { evidence, objections: explained ? [] : [UNVERIFIABLE_NEEDS_CAUSE] };
  }
}

/** A score that meets its threshold needs the evidence of a pass; a lower one, that of a fail. */
export function assessScore(claim: ScoreClaim, threshold: number, record: RunRecord): Assessment {
  const verdict = claim.score >= threshold ? "pass" : "fail";
  const assessment = assessClaim({ id: 0, verdict, note: claim.note, evidence: claim.evidence }, record);
  if (![1, 2, 3, 4, 5].includes(claim.score)) assessment.objections.push("A score is a whole number from 1 to 5.");
  return assessment;
}

/** Beside a command or page that does depend on the project, one that does not is only idle. */
function restsOnIrrelevant(claim: Claim, { commands, screenshots }: Evidence, { ledger }: RunRecord): boolean {
  const tried = ledgerEntries(ledger, "command").filter(({ needsProject }) => needsProject !== undefined);
  const isIrrelevant = (command: string): boolean =>
    tried.findLast((entry) => entry.command.trim() === command.trim())?.needsProject === false;
  const citesPage = screenshots.length > 0 || Boolean(claim.evidence?.page?.trim());
  return commands.length > 0 && !citesPage && commands.every(({ command }) => isIrrelevant(command));
}

const BADNESS: Record<Verdict, number> = { pass: 0, unverifiable: 1, fail: 2 };

/** Of several verdicts for one criterion the worst stands, and of equals the last. */
export function worstClaim(claims: Claim[]): Claim | undefined {
  return claims.toSorted((a, b) => BADNESS[a.verdict] - BADNESS[b.verdict]).at(-1);
}

export function lowestScore(claims: ScoreClaim[]): ScoreClaim | undefined {
  return claims.toSorted((a, b) => b.score - a.score).at(-1);
}

const PASS_NEEDS_EVIDENCE = "A pass needs at least one citation: a command that you ran or lines that you were shown.";
const IRRELEVANT =
  "Each command that it cites does the same in an empty folder, so none backs a pass; cite one that uses the project.";
const FAIL_NEEDS_EVIDENCE =
  "A fail needs a note (place, expected, observed, reproduction) and at least one citation that shows the fault.";
const UNVERIFIABLE_NEEDS_CAUSE = "Say in the note what the environment lacks and what a person can do to check it.";

interface PlaceInText {
  path: string;
  line: number;
  /** Where the words stand in the text. */
  offset: number;
  length: number;
}

const PLACE =
  /File "([^"\n]{1,300})", line (\d{1,7})|(?<![^\s("'`[<=])(?:file:\/\/)?((?:[A-Za-z]:)?[^\s:"'`()[\]<>]{1,300}\.\w+):(\d{1,7})/g;

/** Every `file:line` in a stack trace or a compiler's message, with paths made relative to `root`. They may not exist. */
export function findPlaces(text: string, root: string): PlaceInText[] {
  // The root may hold spaces, which would otherwise end a path.
  const standIn = `/${"_".repeat(Math.max(root.length - 1, 0))}`;
  return [...text.replaceAll(root, standIn).matchAll(PLACE)].map((match) => ({
    path: relativePath(unescaped(match[1] ?? match[3] ?? "").replace(root, standIn), standIn),
    line: Number(match[2] ?? match[4]),
    offset: match.index,
    length: match[0].length,
  }));
}

/** The first few distinct places of the work that a failed command points at. */
export function placesInWork(output: string, root: string, lineCounts: Map<string, number>): PlaceInText[] {
  const places = findPlaces(plainText(output), root).filter(
    ({ path, line }) => line >= 1 && line <= (lineCounts.get(path) ?? 0),
  );
  return [...new Map(places.map((place) => [`${place.path}:${place.line}`, place])).values()].slice(0, 3);
}

/** Node prints the paths of ES modules as URLs. */
function unescaped(path: string): string {
  try {
    return decodeURI(path);
  } catch {
    return path;
  }
}
