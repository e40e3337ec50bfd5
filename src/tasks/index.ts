export { draftFromText, newTaskTemplate, nextTaskId, renderNativeTask, type TaskDraft } from "./draft";
export { editTask } from "./edit/edit-task";
export type { ReadText } from "./edit/open-task";
export { applyEdits } from "./edit/splice";
export type { TaskEdit, TextEdit } from "./edit/types";
export { findTask } from "./find";
export { type LintFinding, lintTask } from "./lint/lint-task";
export { isTaskPath, TASK_SETTINGS_FILE } from "./paths";
export { type ReadOptions, readTasks } from "./read";
