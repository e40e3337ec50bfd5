import type { Reach } from "../domain/reach";
import { count, listSome } from "../domain/text";
import { namePlace } from "../gate/reach";
import { countLines, listSpans } from "./words";

const MOST_FUNCTIONS = 10;
const WHY_UNMEASURED = {
  language: "only JavaScript, TypeScript and Python that parses can be recorded",
  unmapped: "code ran that cannot be mapped to its source, such as a build with no source map",
  unrecorded: "the commands depend on this code, but run it where no recorder sees",
};

/** A run's reach as a sentence and labelled lists. The items hold foreign text. */
export function describeReach(reach: Reach): { summary: string; lists: { label: string; items: string[] }[] } {
  const [ran, unrun] = [countLines(reach.ran), countLines(reach.unrun)];
  const unmeasured = Object.entries(WHY_UNMEASURED).map(([why, reason]) => {
    const paths = reach.unmeasured.filter((file) => file.why === why).map(({ path }) => path);
    return { label: `Not measured, as ${reason}`, items: paths.length > 0 ? [listSome(paths)] : [] };
  });
  const functions = reach.unrunFunctions.map(namePlace);
  const lists = [
    { label: "Nothing ran", items: listSpans(reach.unrun) },
    { label: "Functions not reached", items: functions.length > 0 ? [listSome(functions, MOST_FUNCTIONS)] : [] },
    ...unmeasured,
  ];
  const measured = reach.unmeasured.length > 0 ? " that could be measured" : "";
  return {
    summary:
      ran + unrun === 0
        ? "Which changed lines ran is not known."
        : `Commands and pages ran ${ran.toLocaleString("en")} of ${count(ran + unrun, "changed line")} of code${measured}.`,
    lists: lists.filter(({ items }) => items.length > 0),
  };
}
