// What a project's own files say about how it runs. A file that cannot be read declares nothing.
import { posix } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { parseJson } from "../../checks/regressions/runners/runner";
import { NOT_A_PROJECT } from "../../checks/regressions/suites";
import { decodeText, type FileSource } from "../../domain/change";
import type { Variables } from "../../sandbox/services/variables";

export interface Declarations {
  paths: string[];
  /** The CI jobs that run tests. */
  jobs: Job[];
  composeFiles: ComposeFile[];
  packages: Package[];
  /** The manifests of other languages, by path. */
  manifests: Map<string, string>;
}

export interface Job {
  file: string;
  images: string[];
  /** What its first test command sees. A value that only the CI knows is "". */
  variables: Variables;
  /** The commands before that one. */
  preparation: { command: string; folder: string }[];
}

export interface ComposeFile {
  file: string;
  images: string[];
  /** Those of the containers that run the project itself. */
  variables: Variables;
}

export type Package = z.infer<typeof Manifest> & { file: string; folder: string };

const WORKFLOW = /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$|^\.gitlab-ci\.yml$/;
const COMPOSE = /(^|\/)(docker-)?compose([.-][\w.-]+)?\.ya?ml$/;
const OTHER_MANIFEST =
  /(^|\/)(pyproject\.toml|Pipfile|setup\.(py|cfg)|requirements[\w/-]*\.txt|go\.mod|Gemfile|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|schema\.prisma)$/;
const RUNS_TESTS =
  /\b(pytest|tox|jest|vitest|mocha|rspec|phpunit|unittest)\b|\b(npm|pnpm|yarn|bun|go|cargo|mvnw?|gradlew?|make|rails|turbo|nx|node|manage\.py)\b.*[ :](--)?(test|e2e|coverage)\b/;
const INSTALLS = /\b(install|add|i)\s/;
const MOST_READ = 200;

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String).catch("");
const Values = z.record(z.string(), text).catch({});
const Manifest = z.looseObject({ name: text, scripts: Values, dependencies: Values, devDependencies: Values });
const Image = z
  .union([z.string(), z.object({ image: text, name: text }).transform(({ image, name }) => image || name)])
  .catch("");
const Images = z.union([z.array(Image), z.record(z.string(), Image).transform(Object.values<string>)]).catch([]);
const Step = z.object({ run: text, env: Values, "working-directory": text });
const CiJob = z.object({
  services: Images,
  env: Values,
  steps: z.array(Step).catch([]),
  defaults: z.object({ run: Step }).optional().catch(undefined),
  variables: Values,
  before_script: z.array(text).catch([]),
  script: z.array(text).catch([]),
});
const Assignments = z.array(z.string()).transform((lines) => {
  return Object.fromEntries(
    lines.flatMap((line) => (line.includes("=") ? [line.split(/=(.*)/s, 2)] : [])),
  ) as Variables;
});
const Container = z.object({
  image: text,
  build: z.unknown().optional(),
  environment: z.union([Assignments, Values]),
});

export async function readDeclarations(files: FileSource): Promise<Declarations> {
  const paths = await files.list();
  const read = async (pattern: RegExp): Promise<[string, string][]> => {
    // A test folder is no project, yet it may hold the compose file for the project's tests.
    const found = paths.filter((path) => pattern.test(path));
    const own = found.filter((path) => !NOT_A_PROJECT.test(pattern === COMPOSE ? path.replace(/tests?\//, "") : path));
    const outermost = own.sort((a, b) => a.split("/").length - b.split("/").length).slice(0, MOST_READ);
    return [...(await files.read(outermost))].map(([path, bytes]) => [path, decodeText(bytes)]);
  };
  return {
    paths,
    jobs: (await read(WORKFLOW)).flatMap(([file, content]) => readJobs(file, parseYaml(content))),
    composeFiles: (await read(COMPOSE)).map(([file, content]) => readCompose(file, parseYaml(content))),
    packages: (await read(/(^|\/)package\.json$/)).flatMap(([file, content]) => {
      const { data } = Manifest.safeParse(parseJson(content));
      return data ? [{ ...data, file, folder: posix.dirname(file) }] : [];
    }),
    manifests: new Map(await read(OTHER_MANIFEST)),
  };
}

/** GitHub has its jobs under "jobs", and GitLab at the top, beside what they share. */
function readJobs(file: string, workflow: Record<string, unknown>): Job[] {
  const shared = CiJob.parse(workflow);
  return listValid(workflow.jobs ?? workflow, CiJob).flatMap((job) => {
    const script = [...job.before_script, ...job.script].map((run) => Step.parse({ run }));
    const commands = [...job.steps, ...script].flatMap(({ run, env, "working-directory": own }) => {
      const folder = own || (job.defaults ?? shared.defaults)?.run["working-directory"] || ".";
      const lines = run.replace(/\\\r?\n/g, " ").split(/\n|&&/);
      return lines.map((line) => ({ command: line.trim(), folder: posix.normalize(folder), env }));
    });
    const first = commands.findIndex(({ command }) => RUNS_TESTS.test(command) && !INSTALLS.test(command));
    if (first < 0) return [];
    const given = { ...shared.env, ...shared.variables, ...job.env, ...job.variables, ...commands[first]?.env };
    const variables = Object.entries(given).map(([name, value]) => [name, value.replace(/.*\$\{\{.*/s, "")]);
    const images = [...shared.services, ...job.services].filter(Boolean);
    return [{ file, images, variables: Object.fromEntries(variables), preparation: commands.slice(0, first) }];
  });
}

function readCompose(file: string, compose: Record<string, unknown>): ComposeFile {
  const containers = listValid(compose.services, Container);
  // A file that overrides another names no image, and a database's own settings tell it from the project there.
  const isOwn = ({ image, build, environment }: z.infer<typeof Container>): boolean =>
    !!build || (!image && !Object.keys(environment).every((name) => /^(POSTGRES|MYSQL|MARIADB)_/.test(name)));
  return {
    file,
    images: containers.filter(({ image, build }) => image && !build).map(({ image }) => image),
    variables: Object.assign({}, ...containers.filter(isOwn).map(({ environment }) => environment)),
  };
}

function listValid<Value>(map: unknown, schema: z.ZodType<Value>): Value[] {
  return Object.values(map ?? {}).flatMap((value) => schema.safeParse(value).data ?? []);
}

function parseYaml(content: string): Record<string, unknown> {
  try {
    return z.looseObject({}).parse(parse(content, { merge: true, logLevel: "error" }));
  } catch {
    return {};
  }
}
