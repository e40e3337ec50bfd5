// The text of a probe. A probe adds no line break, so every line of a script keeps its number.

/** The array in which probes count, with one place for each changed line. */
export const COUNTS = "__reach";

/** The test lets a function work where its text is sent to run elsewhere, as in a page. */
export function writeProbe(places: number[]): string {
  return `typeof ${COUNTS}=="object"&&(${places.map((place) => `${COUNTS}[${place}]++`).join()})`;
}

/** Stands before a bracket that closes what a probe opened. */
export const CLOSING = "/*reach*/";

const ADDED = /[{(;]typeof __reach=="object"&&\((?:__reach\[\d+\]\+\+,?)+\)[;,]|\/\*reach\*\/[)}]/g;

/** Node prints the line that threw, and the calls that led to it. */
export function withoutRecorder(output: string): string {
  return withoutProbes(output).replace(/^ +at .*[\\/]taskverify-recorder\.cjs:\d+:\d+\)?\r?\n/gm, "");
}

export function withoutProbes(text: string): string {
  return text.replace(ADDED, "");
}
