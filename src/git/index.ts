export { type BaseHints, detectBase } from "./base";
export { type CaptureOptions, captureWork } from "./capture";
export { describeExposed } from "./ignored";
export { cacheFolder } from "./objects";
export { currentBranch, isAncestor, openRepository, type Repository, resolveCommit, userName } from "./repository";
export { patchFromBase, restoreHint } from "./restore";
export { commitSource } from "./source";
export { type BaseSuggestion, suggestBases } from "./suggest";
export type { SearchMatch, SearchQuery, Work } from "./work";
