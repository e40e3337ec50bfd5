/** A `file:line` that a program printed. `start` and `end` are offsets into the output. */
export interface PrintedPlace {
  start: number;
  end: number;
  /** Where the file may lie, relative to the repository, likeliest first. */
  paths: string[];
  line: number;
}

const MOST_PLACES = 300;
const PATH = String.raw`[^\s"'\x60()<>[\]{}:,=|]{1,300}\.[A-Za-z]\w{0,9}`;
/** src/a.js:12:5 as most tools write it, a.ts(12,5) as tsc does, Maven's A.java:[12,5], and Python's "a.py", line 12. */
const PLACE = new RegExp(
  String.raw`(?<![^\s"'\x60()<>[\]{}:,=|])(${PATH})(?::\[?(\d{1,7})(?:[:,]\d+\]?)?|\((\d{1,7}),\d+\))|(?<=File ")([^"\n]{1,300})", line (\d{1,7})`,
  "g",
);

export function placesIn(output: string): PrintedPlace[] {
  const places: PrintedPlace[] = [];
  for (const match of output.matchAll(PLACE)) {
    const paths = candidatesFor(match[1] ?? match[4] ?? "");
    const line = Number(match[2] ?? match[3] ?? match[5]);
    if (paths.length > 0) places.push({ start: match.index, end: match.index + match[0].length, paths, line });
    if (places.length === MOST_PLACES) break;
  }
  return places;
}

/** Commands ran in a snapshot, whose own path leads an absolute one. No candidate climbs out of the repository. */
function candidatesFor(printed: string): string[] {
  const segments = printed.split(/[\\/]/).filter((segment) => segment !== "" && segment !== ".");
  if (segments.includes("..")) return [];
  if (!/^[\\/]/.test(printed)) return [segments.join("/")];
  const installed = segments.findIndex((segment) => /^(node_modules|site-packages)$/.test(segment));
  const starts = [...segments.keys()].filter((start) => installed < 0 || start <= installed);
  return starts.map((start) => segments.slice(start).join("/"));
}
