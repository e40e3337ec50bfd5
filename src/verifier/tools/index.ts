import type { Part } from "../../domain/evaluation";
import type { Tool } from "../agent";
import { browserTool } from "./browser";
import type { ToolContext } from "./context";
import { readFileTool, searchTool, showDiffTool } from "./read";
import { runCommandTool } from "./run-command";

/** The tools with which a verifier examines the work. Every kind of verifier is served these. */
export function examiningTools(context: ToolContext, without: Part[]): Tool[] {
  const running = without.includes("commands") ? [] : [runCommandTool(context)];
  const browsing = without.includes("browser") ? [] : [browserTool(context)];
  return [...running, ...browsing, readFileTool(context), searchTool(context), showDiffTool(context)];
}
