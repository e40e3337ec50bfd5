export { type BaseHints, type BaseSuggestion, detectBase, suggestBases } from "./base";
export { patchFromBase } from "./diff";
export { describeExposed } from "./ignored";
export { cacheFolder } from "./objects";
export { currentBranch, isAncestor, openRepository, type Repository, resolveCommit, userName } from "./repository";
export { commitSource } from "./trees";
export { type CaptureOptions, captureWork, type SearchMatch, type SearchQuery, type Work } from "./work";
