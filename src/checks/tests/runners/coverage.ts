import type { Finding } from "../../../domain/check";
import { at } from "../compare/findings";
import type { Versions } from "../versions";
import { lineFinder } from "./text";

const THRESHOLD = /\b(fail[-_]under(?:-lines)?|lines|branches|functions|statements)["']?(?: ?[:=] ?| )(\d[\d.]*)/g;

/** Warns of a coverage threshold that is lower than any of its name was. */
export function loweredCoverage({ change, base = "", work = "" }: Versions): Finding[] {
  const before = [...base.matchAll(THRESHOLD)];
  return [...work.matchAll(THRESHOLD)].flatMap(({ 1: name, 2: value, index }) => {
    const least = Math.min(...before.filter((old) => old[1] === name).map((old) => Number(old[2])));
    if (!Number.isFinite(least) || Number(value) >= least) return [];
    const message = `The coverage threshold \`${name}\` was lowered from ${least} to ${value}.`;
    return [at({ file: change.path, line: lineFinder(work)(index) })("warn", "coverage-lowered", message)];
  });
}
