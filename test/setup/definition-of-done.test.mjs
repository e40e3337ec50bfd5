import { expect, test } from "vitest";
import { acceptOffer, assess, examineSetup, openProject, writeChanges } from "../../src/workflow";
import { cli } from "../support/cli.mjs";
import { greeterRepository, openTask } from "../support/verify.mjs";

const CONFIG = ".taskverify/config.json";
const AGENTS =
  "# Guide\n\n## Style\n\n- Use tabs\n\n## Definition of Done\n\n1. Tests pass\n2. [ ] The *docs* are current\n";
const backlogTask = (id, done, criteria = "## Acceptance Criteria\n- [ ] #1 It works\n") => ({
  [`backlog/tasks/task-${id} - Work.md`]: `---\nid: TASK-${id}\n---\n\n${criteria}\n## Definition of Done\n<!-- DOD:BEGIN -->\n${done
    .map((text, index) => `- [ ] #${index + 1} ${text}\n`)
    .join("")}<!-- DOD:END -->\n`,
});

test.each([
  ["AGENTS.md", { "AGENTS.md": AGENTS }, ["Tests pass", "The *docs* are current"]],
  [
    "several files, as Windows saves them",
    {
      "CLAUDE.md": `\ufeff${AGENTS.replaceAll("\n", "\r\n")}`,
      ".github/copilot-instructions.md": "**Definition of done:**\n* The _docs_ are current\n* No lint errors\n",
    },
    ["Tests pass", "The *docs* are current", "No lint errors"],
  ],
  [
    "Backlog.md's config",
    {
      "backlog/config.yml": '\ufeffproject_name: "x"\r\ndefinition_of_done: ["Docs, too"]\r\n',
      ...backlogTask(1, ["Extra"]),
    },
    ["Docs, too"],
  ],
  [
    "Backlog.md's tasks",
    {
      ...backlogTask(1, ["Tests pass", "Extra"]),
      ...backlogTask(2, ["Tests pass"]),
      ...backlogTask(3, ["Its own"], ""),
    },
    ["Tests pass"],
  ],
  ["a config with CR line ends", { "backlog/config.yml": "a: b\rdefinition_of_done:\r  - Docs\r" }, ["Docs"]],
  ["a config with a no-break space", { "backlog/config.yml": 'definition_of_done:\u00a0["Docs"]\n' }, ["Docs"]],
  ["a config that is not YAML", { "backlog/config.yml": "a: [\n" }, undefined],
  ["a project that declined it", { "AGENTS.md": AGENTS, [CONFIG]: '{"definition_of_done": []}' }, undefined],
])("from %s", async (_, base, expected) => {
  const { root } = greeterRepository({}, { base, work: { "AGENTS.md": "## Definition of Done\n- Nothing\n" } });
  const { offer } = await examineSetup(await openProject(root));
  expect(offer && JSON.parse(offer.shown)).toEqual(expected && { definition_of_done: expected });
});

test("doctor offers it, and it counts once a person has taken it", async () => {
  const repository = greeterRepository(
    { acceptance: ["Greets"] },
    { base: { "AGENTS.md": AGENTS, [CONFIG]: "{\n  // Mine\n}\n" } },
  );
  const { stdout } = await cli(repository.root, ["doctor", "--verifier", "none"]);
  expect(stdout).toMatch(/! done +A Definition of Done is stated in AGENTS.md.*--write" adds.*"Tests pass"/s);

  const project = await openProject(repository.root);
  const { offer } = await examineSetup(project);
  await writeChanges(project, offer.changes);
  const counted = async () => (await assess(...(await openTask(repository)))).contract.criteria.map(({ text }) => text);
  expect(await counted()).toEqual(["Greets"]);
  await acceptOffer(project, offer);
  expect(await counted()).toEqual(["Greets", "Tests pass", "The *docs* are current"]);
  expect(repository.read(CONFIG)).toContain("// Mine");
  expect(await examineSetup(await openProject(repository.root))).toEqual({ needs: [] });
});
