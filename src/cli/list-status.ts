// A module of its own, so that `list` loads the checks only when a task has a run to show.
export { readStatus } from "../workflow";
