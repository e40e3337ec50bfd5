import { ava } from "./ava";
import { cargo } from "./cargo";
import { go } from "./go";
import { jest } from "./jest";
import { junit } from "./junit";
import { maven } from "./maven";
import { mocha } from "./mocha";
import { nodeTest } from "./node-test";
import { packageScripts } from "./package-scripts";
import { pytest } from "./pytest";
import type { Runner } from "./runner";
import { unittest } from "./unittest";
import { vitest } from "./vitest";

/** One list for each language. Within a list, the first runner that finds a command for a folder runs its tests. */
export const RUNNERS_BY_LANGUAGE: Runner[][] = [
  [packageScripts, vitest, jest, mocha, ava, nodeTest],
  [pytest, unittest],
  [go],
  [cargo],
  [maven],
  [junit],
];

export const RUNNERS = RUNNERS_BY_LANGUAGE.flat();
