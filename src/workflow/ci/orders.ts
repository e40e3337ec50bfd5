// What reviewers decide on a pull request. It is read from GitHub on each run and never stored, so the branch has no say.
import { digest } from "../../domain/hash";
import type { Report, ReportedCheck } from "../../domain/report";
import { oneLine } from "../../domain/text";
import { signOffKey } from "../../gate/decisions";
import { canSignOff, listRows } from "../../gate/outcome";
import { type Offer, ORDER_WORD, type Refusal } from "../../reports/comment";
import { inWords, isInWork } from "../../reports/markdown";
import { inlineCode } from "../../reports/markup";
import type { Comment, Conversation } from "../../sources/github-review";
import type { StoredDecision } from "../../store/decisions";

/** One line of a comment, such as "/taskverify signoff 3 CODE It imports". */
export interface Order {
  words: string[];
  by: string;
  at: string;
  url: string;
  /** Why it cannot count, whatever it says. */
  refusal?: string;
}

export function givesOrders(body: string): boolean {
  return body.toLowerCase().startsWith(`${ORDER_WORD} `);
}

/** `author` may decide nothing, as the agent that wrote the branch often holds their token. */
export async function readOrders(conversation: Conversation, author: string | undefined): Promise<Order[]> {
  const writers = new Map<string, boolean>();
  const refuse = async ({ user, created_at, updated_at, performed_via_github_app }: Comment) => {
    if (user?.type !== "User" || performed_via_github_app) return "it was written by an app";
    if (user.login === author) return "the author of the pull request cannot decide";
    // Anyone with write access can edit another's comment, and so can the token of a workflow.
    if (updated_at !== created_at) return "it was edited; write a new comment";
    if (!writers.has(user.login)) writers.set(user.login, await conversation.canWrite(user.login));
    return writers.get(user.login) ? undefined : "GitHub shows no write access for its writer";
  };
  const orders: Order[] = [];
  for (const comment of (await conversation.listComments()).filter(({ body }) => givesOrders(body))) {
    const { body, user, created_at: at, html_url: url } = comment;
    const said = { by: user?.login ?? "", at, url, refusal: await refuse(comment) };
    for (const line of body.split("\n").filter(givesOrders))
      orders.push({ ...said, words: line.trim().split(/\s+/).slice(1) });
  }
  return orders;
}

/** The code names the commit and the very thing that is decided, so a later push or a reworded issue voids it. */
export function makeOffer(commit: string, task: string, offer: Omit<Offer, "words">, name: string[]): Offer {
  const code = `${commit.slice(0, 12)}-${digest([commit, task, offer.kind, offer.subject])}`;
  return { ...offer, words: [offer.kind.replace("sign-off", "signoff").replace("waiver", "waive"), ...name, code] };
}

export function offerSignOffs(commit: string, report: Report): Offer[] {
  return listRows(report)
    .filter(canSignOff)
    .map((row) => {
      const [name, text] =
        "axis" in row ? [row.axis, row.axis] : [String(row.id), oneLine(row.text.split("\n")[0] ?? "", 160)];
      const label = `Sign off ${report.task.id}, criterion ${name}: ${text}`;
      return makeOffer(commit, report.task.key, { kind: "sign-off", subject: signOffKey(row, report), label }, [name]);
    });
}

export function offerWaivers(commit: string, task: string, checks: ReportedCheck[]): Offer[] {
  return checks
    .flatMap((check) => check.findings.map((finding) => ({ ...finding, check: check.id })))
    .filter(({ severity }) => severity === "fail")
    .map(({ id, check, file, line, message }) => {
      const label = `Waive the ${check} finding${isInWork(file) ? ` at ${inlineCode(`${file}:${line}`)}` : ""}: ${oneLine(inWords(message), 200)}`;
      return makeOffer(commit, task, { kind: "waiver", subject: id, label }, [id]);
    });
}

/** The order that takes an offer up. All but an acceptance need a reason. */
export function findOrder(orders: Order[], offer: Offer): Order | undefined {
  const least = offer.words.length + (offer.kind === "accept" ? 0 : 1);
  return orders.find((order) => !order.refusal && names(order, offer) && order.words.length >= least);
}

export function listDecisions(orders: Order[], offers: Offer[]): StoredDecision[] {
  return offers.flatMap((offer) => {
    const { kind, subject, words } = offer;
    const order = findOrder(orders, offer);
    if (!order || kind === "accept") return [];
    const reason = order.words.slice(words.length).join(" ");
    return [{ formatVersion: 1, kind, subject, reason, by: order.by, at: order.at }];
  });
}

/** The orders that changed nothing, so that their writers learn why. */
export function listRefusals(orders: Order[], offers: Offer[]): Refusal[] {
  return orders.flatMap((order) => {
    const offer = offers.find((each) => names(order, each));
    if (offer && findOrder(orders, offer)) return [];
    const why = offer ? "it gives no reason" : "it is for other work than this commit's, or mistyped";
    return [{ url: order.url, by: order.by, why: order.refusal ?? why }];
  });
}

function names(order: Order, offer: Offer): boolean {
  return offer.words.every((word, index) => order.words[index] === word);
}
