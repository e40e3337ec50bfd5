// One line for each tracker. Where two could have a reference, they are asked in the order of their names.
export { github } from "./github";
export { gitlab } from "./gitlab";
export { jira } from "./jira";
export { linear } from "./linear";
