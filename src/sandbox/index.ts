export { type DetectedIsolation, detectIsolation } from "./launch";
export { openSandbox } from "./sandbox";
export type * from "./types";
