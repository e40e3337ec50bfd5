// Makes a sample repository: an example's base/ on main, and its work/ laid over that on a branch.
// Run by itself, it takes the folder to make it in, and the example's name if that is not invoice-export.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync } from "node:fs";
import { devNull } from "node:os";
import { fileURLToPath, pathToFileURL } from "node:url";

const EXAMPLES = {
  "invoice-export": { base: "Add invoices and the task", branch: "T-12-csv-export", work: "Export invoices as CSV" },
  guestbook: { base: "Add the guestbook and the task", branch: "T-3-sign-once", work: "Let each guest sign once" },
};

export function createSample(folder, name = "invoice-export") {
  if (!EXAMPLES[name]) throw new Error(`The examples are ${Object.keys(EXAMPLES).join(" and ")}.`);
  // The user's git settings could ask for a signature or run hooks.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  const env = {
    ...Object.fromEntries(inherited),
    GIT_CONFIG_GLOBAL: process.platform === "win32" ? "NUL" : devNull,
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const identity = ["-c", "user.name=Sample", "-c", "user.email=sample@example.com"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: folder, env, stdio: "pipe" });
  const commit = (part) => {
    cpSync(fileURLToPath(new URL(`../examples/${name}/${part}`, import.meta.url)), folder, { recursive: true });
    git("add", "--all");
    git("commit", "--message", EXAMPLES[name][part]);
  };
  mkdirSync(folder, { recursive: true });
  git("init", "--initial-branch=main");
  commit("base");
  git("checkout", "-b", EXAMPLES[name].branch);
  commit("work");
  return folder;
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href && !existsSync(process.argv[2]))
  createSample(process.argv[2], process.argv[3]);
