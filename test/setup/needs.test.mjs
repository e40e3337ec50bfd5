import { describe, expect, test } from "vitest";
import { examineSetup, openProject } from "../../src/workflow";
import { createRepository } from "../support/repository.mjs";

const CONFIG = ".taskverify/config.json";
const manifest = (fields) => JSON.stringify(fields);
const COMPOSE = "services:\n  db:\n    image: postgres:16-alpine\n  admin:\n    image: postgrest/postgrest\n";

async function examine(files, { installed = {} } = {}) {
  const repository = createRepository({ ".gitignore": "node_modules\ndist\n", ...files });
  repository.write(installed);
  const { needs, offer } = await examineSetup(await openProject(repository.root));
  const certain = needs.filter(({ isCertain }) => isCertain).map(({ subject }) => subject);
  return { needs, offer, certain, added: offer && JSON.parse(offer.shown) };
}

const WORKFLOW = `
env: { NODE_VERSION: 22 }
jobs:
  lint:
    steps: [{ run: npm run lint, env: { LEVEL: lint } }]
  test:
    services:
      db: { image: "docker.io/postgis/postgis:16" }
      search: { image: "opensearch:2" }
    defaults: { run: { working-directory: api } }
    steps:
      - run: npm install jest
      - run: |
          npm run lint
          npm run db:migrate && npm test
        env:
          SHOP_DSN: postgresql+psycopg://ci:pw@db:5432/shop
          DB_PASSWORD: \${{ secrets.DB }}
          MAPS_KEY: \${{ secrets.MAPS }}
          JWT_SECRET: \${{ secrets.JWT }}
          QUEUE: amqp://localhost:5672
          LEVEL: 4
      - run: npm run migrate:down
`;

test.for([
  ["as typed", (text) => text],
  ["with a BOM and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
])("a workflow %s gives its test job's service, migration and variables", async ([, save]) => {
  const { added, needs, certain } = await examine({
    ".github/workflows/ci.yml": save(WORKFLOW),
    ".github/workflows/broken.yml": "jobs: [\n",
    "api/app.js": "const { SHOP_DSN, DB_PASSWORD, MAPS_KEY, JWT_SECRET, QUEUE, LEVEL } = process.env;\n",
  });
  expect(added).toEqual({
    services: ["postgres"],
    setup: "(cd api && npm run db:migrate)",
    env: {
      SHOP_DSN: "postgresql+psycopg://postgres:postgres@127.0.0.1:5432/taskverify_test",
      DB_PASSWORD: "postgres",
      JWT_SECRET: expect.stringContaining("no-secret"),
      LEVEL: "4",
    },
  });
  expect(certain).toEqual(["service"]);
  expect(needs.map(({ message }) => message).join("\n")).toMatch(/also starts opensearch:2.*value for MAPS_KEY\./s);
});

describe("services", () => {
  const client = { "package.json": manifest({ dependencies: { pg: "8" } }) };
  const installed = { "node_modules/pg/index.js": "" };
  const gitlab = "services: [{ name: 'redis:7' }]\ntest:\n  script: [pytest]\n";

  test.for([
    ["a compose file and a client", { "compose.yaml": COMPOSE, ...client }, ["postgres"], ["service"]],
    ["a client alone", client, ["postgres"], []],
    ["a client in Go", { "go.mod": "require github.com/jackc/pgx/v5 v5.0.0\n" }, ["postgres"], []],
    ["GitLab's CI", { ".gitlab-ci.yml": gitlab }, ["redis"], ["service"]],
    ["an example's files", { "examples/a/compose.yml": COMPOSE, "examples/a/go.mod": "pgx" }, undefined, []],
    ["a comment", { Gemfile: "gem 'sqlite3' # or pg\n" }, undefined, []],
    ["a client, where the config has answered", { ...client, [CONFIG]: '{"services": []}' }, undefined, []],
  ])("from %s", async ([, files, services, certain]) => {
    const found = await examine(files, { installed });
    expect([found.added?.services, found.certain]).toEqual([services, certain]);
  });
});

test("the packages of a monorepo are built in order, and their env files are read", async () => {
  const library = (name, dependencies) =>
    manifest({ name, main: "./dist/index.js", scripts: { build: "tsc" }, dependencies });
  const { added } = await examine({
    "compose.yml": COMPOSE,
    "a api/package.json": manifest({
      dependencies: { model: "*" },
      scripts: { migrate: "knex", test: "node --env-file=.env --test" },
    }),
    "a api/.env.example": "TEST_DB_NAME=mine\nNODE_ENV=development\nUNREAD=1\n",
    "a api/db.js": "const { TEST_DB_NAME, NODE_ENV } = process.env;\n",
    "model/package.json": library("model", { util: "*" }),
    "unused/package.json": library("unused"),
    "util/package.json": library("util"),
  });
  expect(added.setup.split(/(?<=\)|env') && /)).toEqual([
    "touch 'a api/.env'",
    "(cd util && npm run build)",
    "(cd model && npm run build)",
    "(cd 'a api' && npm run migrate)",
  ]);
  expect(added.env).toEqual({ TEST_DB_NAME: "taskverify_test" });
});

test.for([
  ["no package at all", { "api/package.json": manifest({ dependencies: { koa: "2" } }) }, /"npm install" in api/, true],
  ["only a linter", { "package.json": manifest({ devDependencies: { nolint: "1" } }) }, /nolint/, false],
  ["Python's packages", { "requirements.txt": "not-on-this-machine==1\n" }, /not-on-this-machine.*\.venv/, true],
])("a missing install is named: %s", async ([, files, message, isCertain]) => {
  expect((await examine(files)).needs).toMatchObject([
    { subject: "install", isCertain, message: expect.stringMatching(message) },
  ]);
});

test("the rest of a config stays as it was written", async () => {
  const lines = ["{", "\t// Ours.", '\t"setup": "make",', '\t"services": [', '\t\t"redis"', "\t]", "}", ""];
  const { offer } = await examine({ ".github/workflows/ci.yml": WORKFLOW, [CONFIG]: lines.join("\r\n") });
  expect(offer.changes[0].after).toBe(lines.join("\r\n").replace('"redis"', '"redis",\r\n\t\t"postgres"'));
});

test("an offer that draws on the branch's own edit says so", async () => {
  const workflow = { "ci.js": "process.env.LEVEL;\n", ".github/workflows/ci.yml": WORKFLOW };
  const warnings = async ({ root }) =>
    (await examineSetup(await openProject(root))).needs.filter(({ subject }) => subject === "config");
  expect(await warnings(createRepository(workflow, { "a.txt": "" }))).toEqual([]);
  expect(await warnings(createRepository({ "a.txt": "" }, workflow))).toMatchObject([
    { message: expect.stringContaining("This branch changed .github/workflows/ci.yml") },
  ]);
});
