// The ways in which Node is given code to run. Each is met after the project's own tools have transformed the code.

import fs from "node:fs";
import Module from "node:module";
import { pathToFileURL } from "node:url";
import vm from "node:vm";
import { isMainThread } from "node:worker_threads";
import { addProbes, countInContext } from "./counting";
import { isCovered } from "./own-coverage";
import { intercept, quietly } from "./quiet";
import { locate } from "./thread";

/** Where each function of `node:vm` takes its options. */
const VM_OPTIONS = {
  Script: 1,
  SourceTextModule: 1,
  runInThisContext: 1,
  compileFunction: 2,
  runInContext: 2,
  runInNewContext: 2,
};
type VmOptions = { filename?: string; identifier?: string; context?: vm.Context; parsingContext?: vm.Context };

/** The project's own module hooks may transform what Node has read, so once there are any, ours comes after them. */
let hasModuleHooks = false;

export function interceptCompilers(): void {
  intercept(Module.prototype, "_compile", (given) => {
    given[0] = withProbes(given[0], given[1]);
  });
  interceptModuleFiles();
  interceptModuleHooks();
  interceptVm();
}

function withProbes(source: unknown, location: unknown): unknown {
  if (isCovered()) return source;
  const probed = quietly(() => {
    const text = typeof source === "string" ? source : Buffer.from(source as Uint8Array).toString();
    const changed = addProbes(text, `${location}`);
    return changed === text ? source : changed;
  });
  return probed ?? source;
}

/** A module hook of our own would cost Node 20 a second thread, and change how later versions load CommonJS. */
function interceptModuleFiles(): void {
  const listener = ([file]: unknown[]) => {
    if (hasModuleHooks || !(file instanceof URL) || !locate(file.href) || !isLoaderCalling()) return undefined;
    return whenReady((source) => withProbes(source, file));
  };
  intercept(fs, "readFileSync", listener);
  intercept(fs.promises, "readFile", listener);
}

function isLoaderCalling(): boolean {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 10;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return /esm\/load:\d/.test(`${stack}`);
}

function whenReady<Value>(change: (value: Value) => Value) {
  return (result: Value | Promise<Value>) => (result instanceof Promise ? result.then(change) : change(result));
}

type Loaded = { source?: unknown };

/** Our module hook, in Node's thread for hooks or in the program's own. */
export function load(url: string, context: object, next: (url: string, context: object) => Loaded | Promise<Loaded>) {
  hasModuleHooks = true;
  return whenReady((loaded: Loaded) => {
    const source = withProbes(loaded.source, url);
    return source === loaded.source ? loaded : { ...loaded, source };
  })(next(url, context));
}

/** The hook that is registered last sees the result of all the others. */
function interceptModuleHooks(): void {
  const { register } = Module;
  const registerHooks = Reflect.get(Module, "registerHooks");
  let ours: { deregister(): void } | undefined;
  const following = (add: () => void) => (theirs?: unknown) => {
    hasModuleHooks = true;
    quietly(add);
    return theirs;
  };
  const inOtherThread = following(() => register(pathToFileURL(__filename)));
  const inThisThread = following(() => {
    ours?.deregister();
    ours = registerHooks({ load });
  });
  intercept(Module, "register", () => inOtherThread);
  intercept(Module, "registerHooks", () => inThisThread);
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
  if (isMainThread && /(^| )--(experimental-)?loader\b/.test(flags)) inOtherThread();
}

/** Jest, Vitest and Vite's server compile modules themselves. */
function interceptVm(): void {
  for (const [name, position] of Object.entries(VM_OPTIONS)) {
    intercept(vm, name, (given) => {
      const options = given[position] as VmOptions | string | undefined;
      const { filename, identifier, context, parsingContext }: VmOptions =
        typeof options === "string" ? { filename: options } : (options ?? {});
      given[0] = withProbes(given[0], filename ?? identifier ?? "evalmachine");
      countInContext(context ?? parsingContext);
    });
  }
  intercept(vm.Script.prototype, "runInContext", ([context]) => countInContext(context as vm.Context));
  intercept((async () => {}).constructor.prototype, "constructor", (given) => {
    const body = given[given.length - 1];
    const location = typeof body === "string" && /^\/\/# sourceURL=(.+)/m.exec(body)?.[1];
    // The function's head takes two lines, which its source map counts.
    if (location) given[given.length - 1] = `${withProbes(`\n\n${body}`, location)}`.slice(2);
  });
}
