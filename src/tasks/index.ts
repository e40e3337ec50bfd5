export { draftFromText, newTaskTemplate, nextTaskId, renderNativeTask, type TaskDraft } from "./draft";
export type { ReadText } from "./edit";
export { editTask } from "./edit";
export type { TaskEdit, TextEdit } from "./edit/edits";
export { applyEdits } from "./edit/edits";
export { findTask } from "./find";
export { type LintFinding, lintTask } from "./lint";
export { isTaskPath, TASK_SETTINGS_FILE } from "./paths";
export { type ReadOptions, readTasks } from "./read";
