export { type BaseSuggestion, detectBase, suggestBases } from "./base";
export { patchFromBase } from "./diff";
export { describeExposed } from "./ignored";
export { listBranchNames } from "./line";
export { cacheFolder } from "./objects";
export { currentBranch, isAncestor, openRepository, type Repository, resolveCommit, userName } from "./repository";
export { commitSource } from "./trees";
export { captureWork, type Work } from "./work";
