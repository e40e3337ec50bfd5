// Gives probes to the scripts that hold changed code, and reads what they have counted.

import vm from "node:vm";
import { probeScript } from "../probed-scripts";
import { COUNTS, withoutProbes } from "../probes";
import { intercept } from "./quiet";
import { FOLDER, locate, readOutline, readProject, report } from "./thread";

const NOTICEABLE_COUNTS = 1_000_000;
const { Script } = vm;
const { runInContext, runInThisContext } = Script.prototype;

let counts = new Int32Array();
const contexts = new WeakSet<object>();
export const probedLocations = new Set<string>();

/** Done before any script has probes, since Node's thread for module hooks may be the one that places them. */
export function startCounting(): void {
  counts = new Int32Array(readOutline().places);
  declareCounts((script) => runInThisContext.call(script));
}

export function countInContext(context: vm.Context | undefined): void {
  if (!context || probedLocations.size === 0 || contexts.has(context)) return;
  contexts.add(context);
  declareCounts((script) => runInContext.call(script, context));
}

/** V8 folds a constant of the script scope into the code that uses it, and it is no property of the global object. */
function declareCounts(run: (script: vm.Script) => CallableFunction): void {
  const give = run(new Script(`let ${COUNTS}Given; (counts) => { ${COUNTS}Given = counts; }`));
  give(counts);
  run(new Script(`const ${COUNTS} = ${COUNTS}Given;`));
  // Some programs read, hash or send the text of their functions.
  intercept(Object.getPrototypeOf(give), "toString", () => withoutProbes);
}

export function saveCounts(): void {
  const counted: number[] = [];
  let total = 0;
  counts.forEach((count, place) => {
    if (count) counted.push(place);
    total += count >>> 0;
  });
  counts.fill(0);
  if (total > 0) report({ counted, wasSlowed: total > NOTICEABLE_COUNTS });
}

/** The same text where there is nothing to record. */
export function addProbes(source: string, url: string): string {
  const location = locate(url);
  if (location === undefined || withoutProbes(source) !== source) return source;
  const { probed, unmapped } = probeScript({ location, source }, readProject, FOLDER);
  if (unmapped.length > 0) report({ unmapped });
  if (probed === undefined) return source;
  probedLocations.add(location);
  return probed;
}
