import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Mark } from "./processes";
import type { Settings } from "./protocol";

/** How to start a command in the shell. */
export interface ShellCall {
  argv: string[];
  variables: Record<string, string>;
  windowsVerbatimArguments?: boolean;
  /** The Windows ids of what is left of the command, also after its shell has ended. */
  listMembers?(): number[];
}

/** Git Bash keeps process groups of its own, which Windows knows nothing of. Only builtins run, as each program costs time. */
const LIST_GROUP = `read group < "$TASKVERIFY_GROUP" && for each in /proc/[0-9]*; do
read its < $each/pgid && [ $its = $group ] && read id < $each/winpid && echo $id; done`;

export function callShell(command: string, mark: Mark, { shell, temporary }: Settings): ShellCall {
  // Two pipes would lose the order of the output. On Linux the shell is given a single one.
  const merged = process.platform === "linux" ? command : `exec 2>&1; ${command}`;
  if (process.platform !== "win32") return { argv: [...shell, merged], variables: {} };
  if (shell.includes("/c")) return { argv: [...shell, `"${command}"`], variables: {}, windowsVerbatimArguments: true };

  mkdirSync(temporary, { recursive: true });
  const group = { TASKVERIFY_GROUP: join(temporary, `.${mark.id}`).replaceAll("\\", "/") };
  const [bash = "", ...options] = shell;
  return {
    // Git Bash splits its command line by other rules than Windows joins it by, and halves runs of backslashes.
    argv: [...shell, 'exec 2>&1; echo $$ > "$TASKVERIFY_GROUP"; eval "unset TASKVERIFY_COMMAND; $TASKVERIFY_COMMAND"'],
    variables: { ...group, TASKVERIFY_COMMAND: command },
    listMembers() {
      const { stdout } = spawnSync(bash, [...options, LIST_GROUP], { env: group, windowsHide: true, timeout: 5000 });
      return `${stdout}`.match(/\d+/g)?.map(Number) ?? [];
    },
  };
}
