import type { Command } from "commander";
import { openProject } from "../workflow";
import { readPlace, readVerifyOptions, type VerifyFlags, withVerifyOptions } from "./options";
import { interruptSignal, jsonOutput } from "./terminal";

export function addMcpCommand(program: Command): void {
  const command = program
    .command("mcp")
    .description("serve MCP on standard input and output, so that an agent can ask for a verification");
  withVerifyOptions(command).action(async (flags: VerifyFlags) => {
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
