import { spawnSync } from "node:child_process";
import { beforeEach, expect, test } from "vitest";
import { CLI, cli } from "../support/cli.mjs";
import { createRepository } from "../support/repository.mjs";
import { nativeTask, needsSandbox, verifyWith } from "../support/verify.mjs";

beforeEach(needsSandbox);

const CONFIG = ".taskverify/config.json";
const DOCTOR = ["doctor", "--verifier", "none"];
const STORES = 'psql "$SHOP_DB" -v ON_ERROR_STOP=1 -f schema.sql -c "INSERT INTO orders VALUES (1)"';
const WORK = { "schema.sql": "CREATE TABLE orders (id int);\n" };

function shop() {
  const job = { services: { db: { image: "postgres" } }, steps: [{ run: "make test" }] };
  const repository = createRepository(
    {
      ".github/workflows/ci.yml": JSON.stringify({ env: { SHOP_DB: "postgres://ci@db/shop" }, jobs: { job } }),
      "app.js": "connect(process.env.SHOP_DB);\n",
      "schema.sql": "",
      "check.sh": STORES,
      "tasks/T-1.md": nativeTask({ acceptance: [{ text: "An order can be stored", check: "sh check.sh" }] }),
    },
    WORK,
  );
  const command = `"${process.execPath}" "${CLI}" ${DOCTOR.join(" ")} --write`;
  const answer = (input) =>
    spawnSync("script", ["-qec", command, "/dev/null"], { cwd: repository.root, input, encoding: "utf8" }).stdout;
  return { ...repository, answer };
}

const contractOf = async ({ root }) =>
  (await cli(root, ["check", "T-1", "--json"])).json().checks.find(({ id }) => id === "contract").status;

test("a yes to the offer takes a clone to a verdict, on this branch and the next, with no commit", async () => {
  const repository = shop();
  const before = await cli(repository.root, DOCTOR);
  expect(before.code).toBe(2);
  expect(before.stdout).toMatch(/✗ service +The project uses PostgreSQL.*doctor --write" adds.*"postgres"/s);
  expect((await verifyWith(repository)).report.notices[0]).toContain('"taskverify doctor --write" sets that up');

  repository.answer("n\n");
  expect(repository.git("status", "--porcelain")).toBe("");
  expect(repository.answer("y\n")).toMatch(/It counts for you now.*✓.* project/s);
  const { report } = await verifyWith(repository);
  expect(report).toMatchObject({ outcome: "PASS", notices: [], criteria: [{ strength: "red-green" }, {}] });
  expect(report.contract.acceptances).toMatchObject([{ edits: [{ subject: CONFIG }] }]);

  repository.git("checkout", "--quiet", "-b", "next", "main");
  repository.write(WORK);
  expect(await contractOf(repository)).toBe("pass");
  repository.git("stash", "--quiet", "--include-untracked");
  expect(await contractOf(repository)).toBe("pass");
});

test("what an agent writes, with the flag or beside the offer, is not accepted", async () => {
  const repository = shop();
  const written = await cli(repository.root, [...DOCTOR, "--write"]);
  expect(written).toMatchObject({ code: 2, stdout: expect.stringContaining("It counts once a person") });
  expect(await contractOf(repository)).toBe("fail");

  const loosened = repository.read(CONFIG).replace("{", '{\n  "test": false,');
  repository.write({ [CONFIG]: loosened });
  expect(repository.answer("y\n")).toContain("has edits that nobody has accepted");
  expect(repository.read(CONFIG)).toBe(loosened);
  const { report } = await verifyWith(repository);
  expect([report.outcome, report.criteria[0].verdict]).toEqual(["NEEDS_WORK", "pass"]);
  expect(JSON.parse(report.contract.pendingEdits[0].before)).not.toHaveProperty("test");
});

test("a person is told before the question that the offer draws on the branch's own edit", () => {
  const repository = shop();
  repository.write({
    ".env.test": "SKIP_SLOW=1\n",
    "app.js": "connect(process.env.SHOP_DB, process.env.SKIP_SLOW);\n",
  });
  expect(repository.answer("n\n")).toMatch(/SKIP_SLOW.*This branch changed \.env\.test.*Add this to/s);
});

test("doctor is not green when no model and no check could decide anything", async () => {
  const { root } = createRepository({ "tasks/T-1.md": nativeTask({ acceptance: ["Greets"] }) });
  expect((await cli(root, DOCTOR)).stdout).toMatch(/! model .*each would be unverifiable/);
});
