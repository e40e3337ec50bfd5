// What keeps the recorder out of the program's sight.

import fs from "node:fs";

// Tests replace these, and count their calls, so they are taken before the program starts.
export const { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } = fs;

/** Nothing that goes wrong here may change what the program does. */
export function quietly<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** It may change the arguments, and may return a function that changes the result. */
type Listener = (given: unknown[]) => unknown;

/** Listens to each call of a function or class, which keeps its name and properties. */
export function intercept(owner: object, name: string, listener: Listener): void {
  const original: unknown = Reflect.get(owner, name);
  if (typeof original !== "function") return;
  const value = new Proxy(original, {
    apply(target, self, given) {
      const finish = quietly(() => listener(given));
      const result = Reflect.apply(target, self, given);
      return typeof finish === "function" ? finish(result) : result;
    },
    construct(target, given, kind) {
      quietly(() => listener(given));
      return Reflect.construct(target, given, kind);
    },
  });
  Reflect.defineProperty(owner, name, { value });
}
