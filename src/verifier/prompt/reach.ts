import { listSome } from "../../domain/text";
import { measureReach, namePlace, type ReachRecord } from "../../gate/reach";
import { asData } from "./data";

const MOST_NAMED = 12;

/** What the verifier is told of the changed code that it has not run yet. Empty when there is none. */
export function describeUnrun(record: ReachRecord): string {
  const { missed = [], unrunFunctions = [] } = measureReach(record) ?? {};
  const places = missed.length > 0 ? missed : unrunFunctions;
  if (places.length === 0) return "";
  const names = asData("unrun", listSome(places.map(namePlace), MOST_NAMED));
  return missed.length > 0
    ? `No successful command or page has entered this changed code yet, and until one does the task cannot pass:\n${names}`
    : `Changed functions that you have not entered yet:\n${names}`;
}
