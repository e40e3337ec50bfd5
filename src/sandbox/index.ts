export { type DetectedIsolation, detectIsolation } from "./isolation";
export { describeLimits, readLimits } from "./limits";
export { openSandbox } from "./sandbox";
export { explainInstall, findService } from "./services/find";
export { describeEnvEdits } from "./services/variables";
export type * from "./types";
