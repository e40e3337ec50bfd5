export { DEFAULT_BUDGET_USD, type EvaluateOptions, evaluate, type Variant } from "./evaluate";
export { type CaseChoice, gatherCases } from "./gather";
