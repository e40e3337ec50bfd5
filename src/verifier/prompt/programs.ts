import type { Sandbox } from "../../sandbox/types";

/** What verifiers commonly reach for, or spend a turn to find missing. */
const PROGRAMS = `node npm pnpm yarn bun deno python3 python pytest uv poetry go cargo java mvn gradle dotnet ruby php
  gcc make cmake curl jq sqlite3 psql mysql redis-cli zsh fish tmux`;
/** A project's own copies, which are not on PATH. */
const PROJECT_PROGRAMS = "node_modules/.bin/{tsc,tsx,ts-node,esbuild,vite,vitest,jest,mocha}";
const LOOK_UP = `for p in ${PROGRAMS.replace(/\s+/g, " ")} ${PROJECT_PROGRAMS}; do command -v $p >/dev/null && echo "found $p"; done`;

/** One sentence on the programs that the verifier's commands will find, or "" if the shell could not say. */
export async function describePrograms(sandbox: Sandbox): Promise<string> {
  const output = await sandbox.ask(LOOK_UP, 10_000);
  const found = output.match(/(?<=^found )[\w./-]+/gm);
  return found ? `Among the installed programs are: ${found.join(", ")}.` : "";
}
