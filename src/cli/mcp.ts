import type { Command } from "commander";
import { openProject } from "../workflow/project";
import {
  type ModelFlags,
  placeOf,
  type SandboxFlags,
  verifierOf,
  withModelOptions,
  withSandboxOptions,
} from "./options";
import { interruptSignal } from "./terminal";

export function addMcpCommand(program: Command): void {
  const command = program
    .command("mcp")
    .description("serve MCP on standard input and output, so that an agent can ask for a verification");
  withSandboxOptions(withModelOptions(command)).action(async (flags: ModelFlags & SandboxFlags) => {
    const place = placeOf(command);
    const { serveAgent } = await import("./mcp-server");
    await serveAgent({
      project: () => openProject(place.directory, place),
      verifier: () => verifierOf(flags),
      signal: interruptSignal(),
    });
  });
}
