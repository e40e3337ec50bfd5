import type { Command } from "commander";
import { openProject } from "../workflow";
import {
  type ModelFlags,
  readPlace,
  readVerifyOptions,
  type SandboxFlags,
  withModelOptions,
  withSandboxOptions,
} from "./options";
import { interruptSignal, jsonOutput } from "./terminal";

export function addMcpCommand(program: Command): void {
  const command = program
    .command("mcp")
    .description("serve MCP on standard input and output, so that an agent can ask for a verification");
  withSandboxOptions(withModelOptions(command)).action(async (flags: ModelFlags & SandboxFlags) => {
    const place = readPlace(command);
    const { serveAgent } = await import("../mcp/server");
    await serveAgent({
      project: () => openProject(place.directory, place),
      verifier: () => readVerifyOptions(flags),
      signal: interruptSignal(),
      output: jsonOutput(),
    });
  });
}
