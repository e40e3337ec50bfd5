import { spawnSync } from "node:child_process";
import { readlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { digest } from "../../src/domain/hash";
import { CLI, cli } from "../support/cli.mjs";
import { writeFiles } from "../support/repository.mjs";
import { greeterRepository, needsSandbox } from "../support/verify.mjs";

beforeEach(needsSandbox);

const CONFIG = ".taskverify/config.json";

/** Its setup command and its check each tell whether they share this machine's network, and connect to nothing. */
function asking() {
  const isOnline = `test "$(readlink /proc/self/ns/net)" = "${readlinkSync("/proc/self/ns/net")}"`;
  const setup = `if ${isOnline}; then touch online.txt; fi`;
  const acceptance = [
    { text: "Setup was online", check: "test -f online.txt" },
    { text: "Commands are online", check: isOnline },
  ];
  const repository = greeterRepository({ acceptance }, { base: { [CONFIG]: JSON.stringify({ setup }) } });
  return {
    ...repository,
    setup,
    mergeConfig(config) {
      repository.git("checkout", "--quiet", "main");
      repository.commit({ [CONFIG]: JSON.stringify(config) });
      repository.git("checkout", "--quiet", "work");
      repository.git("merge", "--quiet", "main");
    },
    /** Says yes at a terminal, and returns what was asked. */
    grant: () =>
      spawnSync("script", ["-qec", `"${process.execPath}" "${CLI}" grant`, "/dev/null"], {
        cwd: repository.root,
        input: "y\n",
        encoding: "utf8",
      }).stdout,
    async online() {
      const report = (await cli(repository.root, ["verify", "T-1", "--verifier", "none", "--json"])).json();
      const [setup, commands] = report.criteria.map(({ verdict }) => verdict !== "fail");
      return { setup, commands, told: report.notices.some((text) => text.includes("taskverify grant")) };
    },
  };
}

test("a grant covers the setup command that was shown, and each wider use is asked anew", async () => {
  const repository = asking();
  expect(repository.grant()).toContain("The setup command: if test");
  expect(await repository.online()).toEqual({ setup: true, commands: false, told: false });

  repository.mergeConfig({ setup: `${repository.setup}; true` });
  expect(await repository.online()).toEqual({ setup: false, commands: false, told: true });

  repository.mergeConfig({ setup: repository.setup, side_effects: "network" });
  expect(await repository.online()).toEqual({ setup: true, commands: false, told: true });
  expect(repository.grant()).toContain("Every command");
  expect(await repository.online()).toEqual({ setup: true, commands: true, told: false });

  await cli(repository.root, ["grant", "--revoke"]);
  expect(await repository.online()).toEqual({ setup: false, commands: false, told: true });
});

test("a grant that does not record its question covers setup alone", async () => {
  const repository = asking();
  const common = join(repository.root, ".git");
  const grant = JSON.stringify({ formatVersion: 1, repository: common, network: true });
  writeFiles(process.env.HOME, { [`.config/taskverify/grants/${digest(common)}.json`]: grant });
  repository.mergeConfig({ setup: repository.setup, side_effects: "network" });
  expect(await repository.online()).toEqual({ setup: true, commands: false, told: true });
});

test("--allow-network says so when the config asks for nothing that it could grant", async () => {
  const notices = async ({ root }) =>
    (await cli(root, ["verify", "T-1", "--verifier", "none", "--allow-network", "--json"])).json().notices;
  expect(await notices(greeterRepository())).toEqual([expect.stringMatching(/no effect.*"side_effects": "network"/)]);
  expect(await notices(asking())).toEqual([]);
});
