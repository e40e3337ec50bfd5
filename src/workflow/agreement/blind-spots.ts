import { normalizeWording } from "../../contract/contract";
import { advise, type Message } from "../../domain/message";
import { listSome, oneLine } from "../../domain/text";
import { lacksDefaultBranch } from "../../git/base";
import { listTaskRuns } from "../review/history";
import type { Agreement } from "./agreement";

/** What the base keeps from the checks, where the reader might not expect it. Whatever a base holds counts as agreed. */
export async function findBlindSpots(agreement: Agreement): Promise<(string | Message)[]> {
  const { wholeBase, work } = agreement;
  if (wholeBase)
    return [
      `This base leaves out the branch's first commits since ${wholeBase.label}, so no check saw what they changed.`,
    ];
  if (work.baseline.how !== "head" && work.baseline.how !== "unpushed") return [];
  const [isLost, dropped] = await Promise.all([lacksDefaultBranch(work.repository), droppedCriteria(agreement)]);
  return [
    isLost &&
      advise(
        "No default branch was found, so this branch's earlier commits were left out; name its target with --base.",
        "No default branch was found, so this branch's earlier commits were left out; name its target with “Verify against another base”.",
      ),
    dropped.length > 0 &&
      `The base no longer holds ${listSome(dropped)}, which the last run checked; "taskverify handoff" guards criteria against later commits.`,
  ].filter((notice) => notice !== false);
}

async function droppedCriteria({ project, task, source, contract }: Agreement): Promise<string[]> {
  if (source !== "base") return [];
  const [last] = await listTaskRuns(project, task);
  const held = new Set(contract.criteria.map(({ text }) => normalizeWording(text)));
  const checked = last?.criteria.slice(0, -1) ?? [];
  return checked.filter(({ text }) => !held.has(normalizeWording(text))).map(({ text }) => `"${oneLine(text, 120)}"`);
}
