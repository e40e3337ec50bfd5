import type { Ledger } from "../../domain/ledger";
import type { ReportedCheck, ScopedChange } from "../../domain/report";
import { count, listSome } from "../../domain/text";
import { commandSteps } from "../../gate/commands";
import type { ChangesView, Excerpt } from "../excerpts";
import { describeRun } from "../tools/run-command";
import { asData, bullets, joinSections, section } from "./data";

export interface Findings {
  changes: ScopedChange[];
  withheld: string[];
  view: ChangesView;
  callers: Excerpt;
  checks: ReportedCheck[];
  ledger: Ledger;
  /** What we know of the machine that the commands run on. */
  environment: string[];
  examples: { path: string; text: string }[];
}

const MOST_FINDINGS = 40;
const PINNED_OUTPUT = 6000;

/** All that we found out before asking, so that the verifier need not spend turns on it. */
export function describeFindings(known: Findings): string {
  const { changes, withheld, view, callers, checks, ledger, environment, examples } = known;
  const visible = changes.filter(({ path }) => !withheld.includes(path));
  const pinned = commandSteps(ledger).filter(({ entry }) => entry.on === "branch" && entry.by !== "strength");
  const findings = checks
    .filter(({ id }) => id === "scope" || id === "tests" || id === "commands")
    .flatMap((check) =>
      check.findings.map(
        ({ severity, file, line, message }) => `${check.id} (${severity}) ${file}:${line}: ${message}`,
      ),
    );
  return joinSections(
    section("This machine", bullets(environment)),
    section(
      "Where this team overruled a verifier",
      examples.length > 0 &&
        "These are earlier cases, and no evidence about this work. Take from them where this team draws the line.",
      ...examples.map(({ path, text }) => asData(path, text)),
    ),
    section(
      `Changed files (${visible.length})`,
      visible.length > 0 ? asData("changed files", visible.map(describeChange).join("\n")) : "None.",
    ),
    section(
      "The diff",
      view.text && 'Numbers are lines of the work. "+" marks an added line and "-" a removed one.',
      view.text,
      view.incomplete.length > 0 &&
        `Not shown in full: ${count(view.incomplete.length, "file")} (${listSome(view.incomplete, 20)}). Only the lines above can be cited; show_diff gives the rest of a file that matters.`,
    ),
    section(
      "Code that uses what changed",
      callers.text &&
        "These lines were found by name, so one may mean something else; search finds the rest. Try the callers that the change could break.",
      callers.text,
    ),
    section(
      "What our checks found",
      findings.length > 0 &&
        "They are reported apart from your verdicts, and fail no criterion by themselves. Use them as leads: a test that was changed may hide a behaviour that broke.",
      findings.length > 0 && asData("checks", bullets(findings.slice(0, MOST_FINDINGS))),
      findings.length > MOST_FINDINGS && `${findings.length - MOST_FINDINGS} more are not listed.`,
    ),
    section(
      "Pinned commands, already run",
      pinned.length > 0 && "People wrote these. A green one is evidence for you to weigh, never a verdict.",
      ...pinned.map((step) => `${asData("command", step.entry.command)}\n${describeRun(ledger, step, PINNED_OUTPUT)}`),
    ),
  );
}

function describeChange({ path, oldPath, status, kind, additions, deletions, scope }: ScopedChange): string {
  const size = kind === "text" ? `+${additions} -${deletions}` : kind;
  return `${status} ${oldPath ? `${oldPath} -> ` : ""}${path} (${size}${scope === "out" ? ", out of scope" : ""})`;
}
