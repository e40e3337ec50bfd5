export { type DetectedIsolation, detectIsolation } from "./detect";
export { openSandbox } from "./sandbox";
export type * from "./types";
