export { findTask } from "./find";
export { isTaskPath, TASK_SETTINGS_FILE } from "./paths";
export { type ReadOptions, readTasks } from "./read";
