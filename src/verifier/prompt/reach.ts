import { listSome } from "../../domain/text";
import { measureReach, namePlace, type ReachRecord } from "../../gate/reach";
import { asData } from "./data";

const MOST_NAMED = 12;

/** Tells the verifier of the changed code that it has not run yet: in the first message, and then when that changes. */
export function followUnrun(record: ReachRecord): { opening: string; describeChange(): string; restart(): void } {
  const opening = describeUnrun(record);
  let told = opening;
  return {
    opening,
    describeChange() {
      const before = told;
      told = describeUnrun(record);
      if (told === before) return "";
      if (told) return told;
      return measureReach(record)?.unmeasured.length
        ? "Some changed code cannot be followed here, so see for yourself that your commands run it."
        : "No changed function is left that you have not entered.";
    },
    restart() {
      told = opening;
    },
  };
}

function describeUnrun(record: ReachRecord): string {
  const { missed = [], unrunFunctions = [] } = measureReach(record) ?? {};
  const places = missed.length > 0 ? missed : unrunFunctions;
  if (places.length === 0) return "";
  const names = asData("unrun", listSome(places.map(namePlace), MOST_NAMED));
  return missed.length > 0
    ? `No successful command or page has entered this changed code yet, and until one does the task cannot pass:\n${names}`
    : `Changed functions that you have not entered yet:\n${names}`;
}
