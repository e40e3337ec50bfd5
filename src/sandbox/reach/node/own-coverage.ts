// Probes would shift the figures of a project that measures V8's coverage itself. There we read what it has counted.

import type { Profiler, Session } from "node:inspector";
import { join } from "node:path";
import { threadId } from "node:worker_threads";
import type { ScriptRecord } from "../records";
import { probedLocations } from "./counting";
import { intercept, quietly, readdirSync, readFileSync } from "./quiet";
import { locate, report, writer } from "./thread";

type Taken = Profiler.TakePreciseCoverageReturnType;

const described = new Set<string>();
let hasTheirSession = false;

export function isCovered(): boolean {
  return hasTheirSession || !!process.env.NODE_V8_COVERAGE;
}

/** Reading the counts resets them, so we only listen to the project's session. */
export function listenToCoverage(): void {
  // Required here, since the import would throw in a build of Node that has no inspector.
  intercept(require("node:inspector").Session.prototype, "post", (given) => {
    const [method, callback] = [given[0], given[given.length - 1]];
    hasTheirSession ||= method === "Profiler.startPreciseCoverage";
    if (method !== "Profiler.takePreciseCoverage" || typeof callback !== "function") return;
    given[given.length - 1] = (error: unknown, taken: Taken) => {
      quietly(() => record(taken));
      callback(error, taken);
    };
  });
}

/** Tools such as c8 add up the files in their folder, so counts that are taken this way are not lost to them. */
export function saveCoverage(): void {
  const theirFolder = process.env.NODE_V8_COVERAGE;
  if (!theirFolder || hasTheirSession) return;
  require("node:v8").takeCoverage();
  const own = new RegExp(`^coverage-${process.pid}-\\d+-${threadId}\\.json$`);
  const names = readdirSync(theirFolder).filter((name) => own.test(name));
  record(JSON.parse(readFileSync(join(theirFolder, names.sort().pop() ?? ""), "utf8")));
}

function record({ result }: Taken): void {
  const scripts: ScriptRecord[] = [];
  let session: Session | undefined;
  for (const { scriptId, url, functions } of result) {
    const location = locate(url);
    if (location === undefined || probedLocations.has(location)) continue;
    const script: ScriptRecord = { id: `${writer}-${scriptId}`, functions };
    scripts.push(script);
    if (described.has(scriptId)) continue;
    described.add(scriptId);
    script.location = location;
    const lengthOnDisk = quietly(() => readFileSync(location, "utf8").length);
    if (lengthOnDisk === functions[0]?.ranges[0]?.endOffset) continue;
    // The debugger reads every loaded script as it starts, so it is only used for code that was transformed.
    session ??= startDebugger();
    // A session on its own thread answers before `post` returns.
    session.post("Debugger.getScriptSource", { scriptId }, (_, answer) => {
      script.source = answer?.scriptSource ?? "";
    });
  }
  session?.disconnect();
  if (scripts.length > 0) report({ scripts });
}

function startDebugger(): Session {
  const session: Session = new (require("node:inspector").Session)();
  session.connect();
  session.post("Debugger.enable");
  return session;
}
