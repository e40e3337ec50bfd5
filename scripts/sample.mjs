// Makes the sample repository: examples/invoice-export/base on main, and work/ laid over it on a branch.
// Run by itself, it takes the folder to make it in.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const EXAMPLE = fileURLToPath(new URL("../examples/invoice-export", import.meta.url));

export function createSample(folder) {
  // The user's git settings could ask for a signature or run hooks.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  const env = {
    ...Object.fromEntries(inherited),
    GIT_CONFIG_GLOBAL: process.platform === "win32" ? "NUL" : devNull,
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const identity = ["-c", "user.name=Sample", "-c", "user.email=sample@example.com"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: folder, env, stdio: "pipe" });
  const commit = (part, message) => {
    cpSync(join(EXAMPLE, part), folder, { recursive: true });
    git("add", "--all");
    git("commit", "--message", message);
  };
  mkdirSync(folder, { recursive: true });
  git("init", "--initial-branch=main");
  commit("base", "Add invoices and the task");
  git("checkout", "-b", "T-12-csv-export");
  commit("work", "Export invoices as CSV");
  return folder;
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href && !existsSync(process.argv[2]))
  createSample(process.argv[2]);
