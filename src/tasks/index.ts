export { newTaskTemplate, nextTaskId, renderNativeTask, type TaskDraft } from "./draft";
export { editTask, type ReadText } from "./edit";
export { applyEdits, type TaskEdit } from "./edit/edits";
export { findTask } from "./find";
export { type LintFinding, lintTask } from "./lint";
export { isTaskPath, TASK_SETTINGS_FILE } from "./paths";
export { readTasks } from "./read";
export { checkLength, type ReadRequest, readRequest } from "./request";
