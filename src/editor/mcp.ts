import * as vscode from "vscode";

import { assetPath } from "../domain/assets";
import { findKind } from "../workflow";
import type { Job } from "./engine/protocol";
import { readTaskFolders } from "./ui";
import type { Verifiers } from "./verifiers";
import type { Workspace } from "./workspace";

/** Offers the CLI's MCP server to the editor's chat, one for each repository that has tasks. */
export function offerToChat(workspace: Workspace, verifiers: Verifiers, version: string): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const served = (): { root: string; name: string }[] =>
    workspace.backlogs
      .filter(({ tasks, obstacle }) => tasks.length > 0 && !obstacle)
      .map(({ root, name }) => ({ root, name }));
  let offered = "[]";
  return vscode.Disposable.from(
    changed,
    workspace.onDidChange(() => {
      const now = JSON.stringify(served());
      if (now !== offered) changed.fire();
      offered = now;
    }),
    vscode.lm.registerMcpServerDefinitionProvider("taskverify", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: () =>
        served().map(({ root, name }, _, all) => {
          const label = all.length > 1 ? `Task Verifier (${name})` : "Task Verifier";
          const args = [
            assetPath("cli.js"),
            "-C",
            root,
            ...readTaskFolders(root).flatMap((folder) => ["--tasks", folder]),
            "mcp",
          ];
          return new vscode.McpStdioServerDefinition(
            label,
            process.execPath,
            args,
            { ELECTRON_RUN_AS_NODE: "1" },
            version,
          );
        }),
      // The editor stores what was provided, so the key is added only now, as the server starts.
      async resolveMcpServerDefinition({ label, command, args, env }: vscode.McpStdioServerDefinition) {
        const job = await verifiers.job();
        const { endpoint } = findKind(job.verifier.kind);
        const key = endpoint && { [endpoint.keyVariable]: job.verifier.options?.apiKey ?? null };
        return new vscode.McpStdioServerDefinition(
          label,
          command,
          [...args, ...flagsFor(job)],
          { ...env, ...key },
          version,
        );
      },
    }),
  );
}

/** Another process cannot reach the editor's own models, so with those the server verifies with none. */
function flagsFor({ verifier, limits, permissions }: Omit<Job, "id">): string[] {
  const kind = findKind(verifier.kind);
  const own = kind.settings.flatMap(({ name, flag }) =>
    flag ? [[flag.usage.replace(/^--| .*/g, ""), verifier.options?.[name]]] : [],
  );
  const flags = {
    verifier: kind.needsEditor ? "none" : kind.name,
    ...Object.fromEntries(own),
    "max-turns": limits.turns,
    "max-minutes": limits.minutes,
    "max-usd": limits.usd,
    "pass-env": permissions.passEnvironment,
    readable: permissions.readablePaths,
    browser: permissions.browserPath,
  };
  return Object.entries(flags).flatMap(([name, values]) => [values ?? []].flat().map((value) => `--${name}=${value}`));
}
