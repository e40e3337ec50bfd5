// Times a whole `taskverify verify`, with an instant model and the run on the base, against `git worktree add` and `remove`.
// Usage: npm run build && node bench/verify.mjs [FILE_COUNT...]
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pass, run, startModel, submit } from "../test/support/model.mjs";
import { writeFiles } from "../test/support/repository.mjs";
import { CLI, compare, forEachSize, git, measure } from "./measure.mjs";

const TASK = "---\nid: T-1\ntitle: Greet\nscope: [src/**]\nacceptance:\n  - Greets the person named\n---\n";
const WORKTREE = "git worktree add --quiet --detach ../worktree && git worktree remove ../worktree";

const model = await startModel(({ messages }) =>
  messages.length === 1
    ? [run("sh src/greet.sh Ada | grep Ada")]
    : [submit([pass(1, { commands: ["#1"] }), pass(2, { files: ["src/greet.sh:1"] })])],
);

await forEachSize([20_000, 200_000], async (folder, count) => {
  const [root, home] = [join(folder, "project"), join(folder, "home")];
  mkdirSync(home);
  await createProject(root, count);
  let edits = 0;
  const verify = async () => {
    // As between two real runs, the work has changed.
    writeFiles(root, { "src/greet.sh": `echo "Hello, $1" # ${edits++}\n` });
    const endpoint = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "dummy" };
    const { output, ...figures } = await measure([...CLI, "verify", "T-1", "--json"], root, home, endpoint);
    const { criteria, usage } = JSON.parse(output);
    if (criteria[0].strength !== "red-green" || usage.requests !== 2)
      throw new Error("The run skipped some of its work.");
    return figures;
  };
  const cold = await verify();
  await compare(`${count} files`, count > 50_000 ? 3 : 7, async () => ({
    worktree: await measure(["sh", "-c", WORKTREE], root, home),
    warm: await verify(),
    "cold (once)": cold,
  }));
});

async function createProject(root, count) {
  for (let number = 0; number < count; number++) {
    const text = `export function step${number}(value) {\n  return value + ${number};\n}\n`.repeat(20);
    writeFiles(root, { [`packages/p${number % 20}/src/m${Math.floor(number / 400)}/step${number}.js`]: text });
  }
  writeFiles(root, { "tasks/T-1.md": TASK, "src/greet.sh": "echo Hello\n" });
  // Git reads again every file that is as new as its index, which is not so in a checkout of any age.
  await sleep(1100);
  for (const command of ["init --initial-branch=main", "add --all", "commit --message Base", "gc", "checkout -b work"])
    git(root, command);
}
