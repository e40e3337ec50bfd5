export { GENERATOR_PRESETS, type Loop, type LoopEvent, type Round } from "../../../domain/loop";
export { listTaskLoops, restoreRound } from "./rounds";
export { type LoopOptions, type LoopResult, runLoop } from "./run-loop";
