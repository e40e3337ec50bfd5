/** Each verifier's code is loaded only when it is chosen. */
export const loadClaudeCode = () => import("./claude-code");
export const loadAnthropic = () => import("./models/anthropic");
