import type { Batch } from "../domain/batch";
import type { ReportedCheck } from "../domain/report";
import { paragraphs } from "../domain/text";
import { stillFails } from "../gate/outcome";
import { ALL_THE_ROOM, checksAsMarkdown, nameResult } from "./markdown";
import { codeBlock, inlineCode, prose, shorten } from "./markup";
import { batchAsMarkdown, LONGEST_COMMENT } from "./summary";

export interface Posting {
  /** The pull request's address, and its pushed commit. */
  pull: { url: string; headCommit: string };
  /** A login, or the address of a run of GitHub Actions. */
  runner: { login?: string } | { job: string };
}

/** Something that a reviewer may decide, by commenting `words`. */
export interface Offer {
  kind: "sign-off" | "waiver" | "accept";
  subject: string;
  label: string;
  words: string[];
}

export interface Refusal {
  url: string;
  by: string;
  why: string;
}

export const COMMENT_MARKER = "<!-- taskverify -->";
export const ORDER_WORD = "/taskverify";
const MOST_OFFERS = 20;
const LONGEST_LABEL = 1000;
const MOST_REFUSALS = 5;

/** The comment on a pull request. `closing` is Markdown, which is never shortened. */
export function batchAsComment(batch: Batch, posting: Posting, closing = ""): string {
  const opening = describePosting(posting);
  // Who paid is the publisher's own business, and names their endpoint.
  const reports = batch.reports.map((report) => ({ ...report, verifier: { ...report.verifier, payer: "" } }));
  const limit = LONGEST_COMMENT - opening.length - closing.length;
  return paragraphs([opening, batchAsMarkdown({ ...batch, reports }, { fileUrl: linkFiles(posting), limit }), closing]);
}

/** For a pull request with no task. It never says "Pass", since no criterion was looked at. */
export function checksAsComment(checks: ReportedCheck[], base: string, posting: Posting, closing: string): string {
  return paragraphs([
    describePosting(posting),
    `## ${checks.some(stillFails) ? nameResult("NEEDS_WORK") : "➖ Not verified"}: no task`,
    "This pull request has no task and closes no issue, so only its diff was checked.",
    checksAsMarkdown(checks, { room: { ...ALL_THE_ROOM, items: 10 }, base, fileUrl: linkFiles(posting) }),
    closing,
  ]);
}

function describePosting({ pull, runner }: Posting): string {
  const commit = `[${inlineCode(pull.headCommit.slice(0, 7))}](${pull.url}/commits/${pull.headCommit})`;
  const where =
    "job" in runner
      ? `in [GitHub Actions](${runner.job})`
      : runner.login
        ? `by ${inlineCode(runner.login)}, in their own clone`
        : "by an app, in its own clone";
  return `**Task Verifier** on commit ${commit}, run ${where}. It says nothing of a later push.`;
}

/** The pull request's own repository serves the commits of a fork too. */
function linkFiles({ pull }: Posting): (path: string, base: string | undefined) => string {
  const repository = pull.url.replace(/\/pull\/\d+$/, "");
  return (path, base) => {
    const encoded = path.split("/").map(encodeURIComponent).join("/").replaceAll("(", "%28").replaceAll(")", "%29");
    // A file that GitHub renders has lines only in its plain view.
    const view = /\.(md|markdown|mdx|rst|adoc|csv|tsv|ipynb|svg)$/i.test(path) ? "?plain=1" : "";
    return `${repository}/blob/${base ?? pull.headCommit}/${encoded}${view}`;
  };
}

/** What is open to reviewers, and which of their latest comments did not count. */
export function describeOffers(offers: Offer[], refusals: Refusal[]): string {
  const rest = offers.length - MOST_OFFERS;
  const lines = offers
    .slice(0, MOST_OFFERS)
    .flatMap(({ label, words }) => [prose(shorten(label, LONGEST_LABEL)), codeBlock([ORDER_WORD, ...words].join(" "))]);
  const how = "With write access, post a line below as a new comment, followed by your reason. A push voids it.";
  const refused = refusals
    .slice(-MOST_REFUSALS)
    .map(({ url, by, why }) => `- [A comment](${url}) by ${inlineCode(by)} does not count: ${why}.`);
  return paragraphs([
    offers.length + refusals.length > 0 && "### For reviewers",
    offers.length > 0 && how,
    ...lines,
    rest > 0 && `_${rest} more will be listed once these are decided._`,
    [...new Set(refused)].join("\n"),
  ]);
}
