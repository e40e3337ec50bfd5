import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A new empty folder that is removed when the test file ends. */
export function temporaryFolder(name = "folder") {
  return mkdtempSync(join(process.env.TASKVERIFY_TEST_ROOT, `${name}-`));
}

/** Writes `{ path: content }` under `root`; null deletes the file. */
export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    if (content === null) {
      rmSync(join(root, path), { recursive: true });
      continue;
    }
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** A real repository with `base` committed on main and, if given, `work` committed on the checked-out branch "work". */
export function createRepository(base, work) {
  const root = temporaryFolder("repository");
  const repository = {
    root,
    git: (...args) => execFileSync("git", args, { cwd: root, encoding: "utf8", stdio: "pipe" }).trim(),
    read: (path) => readFileSync(join(root, path), "utf8"),
    write: (files) => writeFiles(root, files),
    commit(files = {}, message = "Change") {
      writeFiles(root, files);
      repository.git("add", "--all");
      repository.git("commit", "--quiet", "--allow-empty", "--message", message);
      return repository.git("rev-parse", "HEAD");
    },
  };
  repository.git("init", "--quiet", "--initial-branch=main");
  if (base) repository.commit(base, "Base");
  if (work) {
    repository.git("checkout", "--quiet", "-b", "work");
    repository.commit(work, "Work");
  }
  return repository;
}
