import type { Outcome, Report } from "./report";

/** The verifications of several tasks. Every task is in exactly one of the lists. */
export interface Batch {
  formatVersion: 1;
  /** The worst of them. Anything in `errors` counts as ERROR. */
  outcome: Outcome;
  reports: Report[];
  /** Tasks that should have been verified and were not, and task files that could not be read. */
  errors: Unverified[];
  /** Tasks with no criteria. */
  skipped: Unverified[];
}

export interface Unverified {
  /** A task's key, or a file. */
  task: string;
  message: string;
}

const WORST_FIRST: Outcome[] = ["NEEDS_WORK", "ERROR", "NEEDS_HUMAN", "PASS"];

export function toBatch(reports: Report[], errors: Unverified[] = [], skipped: Unverified[] = []): Batch {
  const outcomes = [...reports.map(({ outcome }) => outcome), ...errors.map(() => "ERROR")];
  const outcome = WORST_FIRST.find((each) => outcomes.includes(each)) ?? "ERROR";
  return { formatVersion: 1, outcome, reports, errors, skipped };
}

/** For a reader that expects one report: the worst, the earlier among equals, with a notice of each of the others. */
export function worstReport(reports: Report[]): Report {
  const rank = ({ outcome }: Report): number => WORST_FIRST.indexOf(outcome);
  const worst = reports.reduce((first, second) => (rank(second) < rank(first) ? second : first));
  const others = reports
    .filter((report) => report !== worst)
    .map(({ task, outcome }) => `The branch is also for ${task.key}, whose outcome is ${outcome}.`);
  return { ...worst, notices: [...worst.notices, ...others] };
}
