import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { openProject, takeRequest } from "../../src/workflow";
import { accessTo } from "../sources/access.mjs";
import { startGitHub } from "../support/github.mjs";
import { createRepository } from "../support/repository.mjs";

const listing = (...criteria) => `## Success criteria\n\n${criteria.map((text) => `- ${text}\n`).join("")}`;

async function shop(held) {
  const { root, git } = createRepository({ "limit.txt": "ten\n" }, { "limit.txt": "twenty\n" });
  git("remote", "add", "origin", "https://github.com/acme/shop.git");
  const github = await startGitHub(held);
  const read = (file) => readFileSync(resolve(root, file), "utf8");
  async function take(typed) {
    const options = { tracker: accessTo(github.env) };
    const { task, notices } = await takeRequest(await openProject(root), { typed, directory: root }, options);
    const copies = notices.flatMap(({ message }) => /as it was is in (.+)\.$/.exec(message)?.[1] ?? []).map(read);
    const text = read(task.file);
    const edit = (change) => {
      writeFileSync(resolve(root, task.file), change(text));
      return change(text);
    };
    return { criteria: task.criteria.map((each) => each.text), text, copies, edit };
  }
  return { github, take };
}

test("comments and notes outlast a change of the source, and what cannot is copied and told of", async () => {
  const issue = { title: "Limit", body: `Raise it.\n\n${listing("One", "Two")}` };
  const { github, take } = await shop({ issues: { "acme/shop#1": issue } });
  const annotate = (text) =>
    `${text.replace("acceptance:", "# Agreed with sales\nacceptance:").replace("- Two", "- Two # the hard one")}\n## Notes\n\nAsk legal.\n`;
  (await take("#1")).edit(annotate);

  github.issues["acme/shop#1"].body = `Raise it a lot.\n\n${listing("One", "Two", "Three")}`;
  const second = await take("#1");
  expect([second.criteria, second.copies]).toEqual([["One", "Two", "Three"], []]);
  expect(second.text).toMatch(/# Agreed with sales.*Two # the hard one.*Raise it a lot\.\n\n## Notes\n\nAsk legal/s);

  github.issues["acme/shop#1"].body = `Raise it a lot.\n\n${listing("One", "Three")}`;
  const third = await take("#1");
  expect(third).toMatchObject({ criteria: ["One", "Three"], copies: [second.text] });
  expect(third.text).toMatch(/# Agreed with sales.*Ask legal/s);
  github.issues["acme/shop#1"].body = `Raise it a lot.\n\n${listing("One")}`;
  expect(await take("#1")).toMatchObject({ criteria: ["One"], copies: [] });
});

test("an edited description of a pull request is copied when it gives way to an issue", async () => {
  const { github, take } = await shop({
    pulls: { "acme/shop#7": { title: "Raise it", body: listing("Theirs"), head: { ref: "work" } } },
    issues: { "acme/shop#1": { title: "Limit", body: listing("One") } },
  });
  const edited = (await take("pr")).edit((text) => text.replace("- Theirs", "- Theirs\n  - Mine"));
  github.pulls["acme/shop#7"].body = "Closes #1";
  expect(await take("pr")).toMatchObject({ criteria: ["One"], copies: [edited] });
});
