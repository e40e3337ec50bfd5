// All that the editor, the CLI and the MCP server may use of the core, besides `reports/` and `domain/`.

export { scopeFromChanges } from "../checks/scope";
export { normalizeWording } from "../contract/contract";
export { pairCriteria } from "../contract/edits";
export { SHIPPED_RUBRICS } from "../contract/rubrics";
export { parseConfig, RUBRICS_FOLDER } from "../contract/steering";
export { commandEvidence } from "../gate/commands";
export { canOverrule } from "../gate/decisions";
export { canSignOff, showsDefect, stillFails } from "../gate/outcome";
export {
  type BaseSuggestion,
  commitSource,
  listBranchNames,
  openRepository,
  type Repository,
  resolveCommit,
  suggestBases,
} from "../git";
export { describeExposed } from "../git/ignored";
export { gitRecords } from "../git/repository";
export { credentialsFromEnvironment, SOURCES } from "../sources";
export type { NetworkUse } from "../store/grants";
export { listLoops, loopFolder } from "../store/loops";
export { ifMissing, withRecords } from "../store/records";
export { type RunSummary, readCitedCopy, readRun, runFolder } from "../store/runs";
export { type FileToWrite, requireRoom, writeOutputs } from "../store/write";
export {
  findTask,
  isTaskPath,
  type LintFinding,
  lintTask,
  readTasks,
  TASK_SETTINGS_FILE,
  type TaskEdit,
} from "../tasks";
export { editBetween } from "../tasks/edit/edits";
export { lintWording } from "../tasks/lint";
export { type Agent, announcePayer } from "../verifier/agent";
export { pickEditorModel } from "../verifier/kinds/editor-model";
export type { Choice, Kind, Offer, Options } from "../verifier/kinds/kind";
export type { ChatPart, ChatRequest, ChatResponse, EditorModel } from "../verifier/models/editor-chat";
export { Brief, standalonePrompt } from "../verifier/prompt/brief";
export {
  connectVerifier,
  DEFAULT_KIND,
  findKind,
  KINDS,
  keyFromEnvironment,
  lacksKey,
  readOptions,
  usualAddress,
} from "../verifier/registry";
export { HOOK_FILES, type HookedAgent, setStopHook } from "./agents/hook-settings";
export { ROUND_VARIABLE } from "./agents/loop/generator";
export { findUndo, type RestoreOptions, restoreRound, undoRestore } from "./agents/loop/restore";
export { listTaskLoops } from "./agents/loop/rounds";
export { type LoopOptions, runLoop } from "./agents/loop/run-loop";
export { DEFAULT_MOST_BLOCKS, judgeStop, type StopReply } from "./agents/stop-hook";
export { acceptAdditions, acceptContract, acceptOwnEdit, pinBase, type Review, reviewEdits } from "./agreement/accept";
export { type Agreement, findAgreement } from "./agreement/agreement";
export {
  type BranchTasks,
  tasksOfBranch,
  tasksOfWork,
  tasksToVerify,
  workOfBranch,
} from "./agreement/branch-tasks";
export { chooseTask, chooseTasks } from "./agreement/choose-task";
export { wordedFiles } from "./agreement/earlier-tasks";
export { handOff } from "./agreement/handoff";
export { type Plan, type PlanOptions, plan, planCriteria } from "./authoring/plan";
export {
  editsForTicks,
  type FileChange,
  previewEdits,
  previewFromText,
  previewNewTasks,
  previewTemplate,
  writeChanges,
} from "./authoring/task-changes";
export { gatherCases } from "./calibration/cases";
export { DEFAULT_BUDGET_USD, evaluate, type Variant } from "./calibration/evaluate";
export { answerComment, judgePullRequest, openPullRequest } from "./ci/job";
export { discoverTasks } from "./project/discover";
export { diagnose } from "./project/doctor";
export { openProject, type Project, type ProjectOptions, projectIn, withoutOtherPackages } from "./project/project";
export { forgetRequest, type RequestOptions, type TakenRequest, takeRequest } from "./requests/take";
export { describeBranchRequest, namesRequest, type RequestInput, type TrackerAccess } from "./requests/text";
export {
  NO_TASK,
  readWaivers,
  signOff,
  undoSignOff,
  undoWaiver,
  waive,
  waiveWithoutTask,
} from "./review/decisions";
export { type Flip, listHistory, listTaskRuns, readTaskRecords } from "./review/history";
export { type Kept, keepProof } from "./review/keep";
export { checkOverrule, type Overruled, type OverruleRequest, overrule } from "./review/overrule";
export { type Publication, preparePublication } from "./review/publish";
export { type Replayed, replay } from "./review/replay";
export { forOthers } from "./review/sharing";
export { readStatus, requireStatus, type TaskStatus } from "./review/status";
export { acceptOffer, examineSetup, type Offer as ConfigOffer, type Setup } from "./setup/offer";
export { assess } from "./verify/assess";
export { type Checked, checkBranch, checkTask, chooseTaskIfAny } from "./verify/check-branch";
export type { Permissions } from "./verify/conditions";
export { answerNetwork, findUnansweredUses, listNetworkUses, revokeNetwork } from "./verify/network";
export { type VerifyOptions, verify, verifyForResult } from "./verify/verify";
export { verifyAll } from "./verify/verify-all";
