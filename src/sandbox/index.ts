export { openBench } from "./bench";
export type * from "./bench-types";
export { type DetectedIsolation, detectIsolation } from "./detect";
