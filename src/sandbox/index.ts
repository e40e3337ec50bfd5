export { type DetectedIsolation, detectIsolation } from "./isolation";
export { openSandbox } from "./sandbox";
export type * from "./types";
