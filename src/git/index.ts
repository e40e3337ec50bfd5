export { type BaseHints, detectBase } from "./base";
export { describeExposed } from "./ignored";
export { cacheFolder } from "./objects";
export { patchFromBase } from "./patches";
export { currentBranch, isAncestor, openRepository, type Repository, resolveCommit, userName } from "./repository";
export { type BaseSuggestion, suggestBases } from "./suggest";
export { commitSource } from "./trees";
export { type CaptureOptions, captureWork, type SearchMatch, type SearchQuery, type Work } from "./work";
