import { quote } from "shell-quote";
import type { HookedAgent } from "../workflow";

/** A hook's words as one line, for the shell in which that agent runs it. */
export function writeHookCommand(agent: HookedAgent, words: string[], platform = process.platform): string {
  if (platform !== "win32") return quote(words);
  const portable = words.map((word) => word.replaceAll("\\", "/"));
  // Codex uses PowerShell, where a quoted word is mere text unless `&` calls it. Typographic quotes count there too.
  if (agent === "codex") return `& ${portable.map((word) => `'${word.replace(/['‘-‛]/g, "$&$&")}'`).join(" ")}`;
  // Claude Code uses Git Bash or cmd. Both take double quotes and forward slashes.
  return portable.map((word) => `"${word}"`).join(" ");
}
