import { describeLead, listQuestions, type Regressions } from "../checks/regressions";
import type { Submission, TestExplanation } from "../domain/submission";
import { asData, bullets, joinSections } from "./prompt/data";

/** Tells the verifier what running the old tests showed, and takes its answers. The tests run while it works. */
export interface OldTestsReview {
  /** Waits for the tests. Resolves to what the verifier has to hear before it may finish, if anything. */
  review(submission: Submission): Promise<string | undefined>;
  /** True from the moment the verifier is told something until it has replied. */
  isWaiting(): boolean;
  stopWaiting(): void;
  /** What an earlier batch was told, for the first message of a later one. */
  recall(): string;
}

const MOST_REMINDERS = 1;

/** Answers that name one of the `criteria` go into `explanations`. The standing criterion asks for no behaviour. */
export function reviewOldTests(
  finished: Promise<Regressions>,
  criteria: number,
  explanations: TestExplanation[],
): OldTestsReview {
  let told = "";
  let isWaiting = false;
  let reminders = 0;
  return {
    isWaiting: () => isWaiting,
    stopWaiting() {
      isWaiting = false;
    },
    recall: () => told,
    async review({ changed_tests: answers }) {
      const regressions = await finished;
      const isSound = ({ criterion, why }: TestExplanation): boolean =>
        Number.isInteger(criterion) && criterion >= 1 && criterion <= criteria && why.trim() !== "";
      let reply: string | undefined;
      if (!told) {
        told = describeRegressions(regressions);
        reply =
          told &&
          `${told}\n\nThen call submit_verdicts again. Your verdicts are kept, so give only those that you now change.`;
      } else {
        explanations.push(...(answers ?? []).filter(isSound));
        if (!(answers ?? []).every(isSound) && reminders++ < MOST_REMINDERS)
          reply = `Each entry of \`changed_tests\` needs a criterion from 1 to ${criteria}, and a reason. Submit again.`;
      }
      isWaiting = Boolean(reply);
      return reply || undefined;
    },
  };
}

/** "" when there is nothing that could change a verdict. */
function describeRegressions(regressions: Regressions): string {
  const { leads } = regressions;
  if (leads.every(({ kind }) => kind === "already-failing" || kind === "flaky")) return "";
  const questions = listQuestions(regressions);
  const describe = (lead: (typeof leads)[number]): string => `${lead.file}:${lead.line}: ${describeLead(lead).message}`;
  const others = leads.filter((lead) => !questions.includes(lead));
  return joinSections(
    "While you worked, we ran the base's tests on the new code, and the branch's own tests. Weigh what they show.",
    others.length > 0 ? asData("tests", bullets(others.map(describe))) : "",
    questions.length > 0
      ? joinSections(
          "Each of these is a change of behaviour, and fails the work unless a criterion asks for it. Only where a criterion's own words do, add {test, criterion, why} to `changed_tests`. Leave out the others; if there is none, send `changed_tests: []`. That the branch edited the test is no reason.",
          asData("changed tests", questions.map((lead, index) => `Test ${index + 1}. ${describe(lead)}`).join("\n")),
        )
      : "",
  );
}
