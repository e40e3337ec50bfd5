import { existsSync } from "node:fs";
import { mkdtemp, readFile, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Steering } from "../../contract/contract";
import { decodeText } from "../../domain/change";
import { errorMessage, UserError } from "../../domain/errors";
import { Truth } from "../../domain/evaluation";
import { parseJsonFile } from "../../domain/json-file";
import { count, oneLine } from "../../domain/text";
import { cacheFolder } from "../../git";
import { buildRepository } from "../../git/build";
import { removeFolder } from "../../sandbox/files";
import { namesIn } from "../../store/records";
import { findAgreement } from "../agreement/agreement";
import { chooseTask } from "../agreement/choose-task";
import { openProject } from "../project/project";
import type { Case } from "./case";

const TRUTH_FILE = "truth.json";

/**
 * The cases of one project (base/, branches/NAME.patch and truth.json), or of a folder of projects. Nothing else in
 * them is read, and nothing of theirs is run outside the sandbox. `examples` are the team's, to steer these runs too.
 */
export async function casesIn(folder: string, examples: Steering): Promise<Case[]> {
  const candidates = [folder, ...(await namesIn(folder)).map((name) => join(folder, name))];
  const projects = candidates.filter((each) => existsSync(join(each, TRUTH_FILE)));
  if (projects.length === 0) {
    throw new UserError(
      "misuse",
      `${folder} holds no case; a case is a folder with base/, branches/NAME.patch and ${TRUTH_FILE}.`,
    );
  }
  return (await Promise.all(projects.map((project) => readCases(project, examples)))).flat();
}

async function readCases(folder: string, examples: Steering): Promise<Case[]> {
  const file = join(folder, TRUTH_FILE);
  const { value: truth, problem } = parseJsonFile(file, decodeText(await readFile(file)), Truth);
  if (!truth) throw new UserError("bad-file", `${file}:${problem.line}: ${problem.message}; correct it.`);

  return Object.entries(truth.branches).map(([branch, { criteria, checks }]): Case => {
    const name = `${basename(folder)}/${branch}`;
    const sources = { base: join(folder, "base"), patch: join(folder, "branches", `${branch}.patch`) };
    const missing = Object.values(sources).find((path) => !existsSync(path));
    if (missing) throw new UserError("bad-file", `${file} labels ${name}, but there is no ${missing}; add it.`);
    const refuse = (error: unknown): never => {
      throw new UserError("bad-file", `The case ${name} cannot be set up: ${oneLine(errorMessage(error), 400)}`);
    };
    return {
      name,
      labels: criteria.map((verdict, index) => ({ row: index + 1, verdict })),
      checks,
      async open(without, use) {
        // The verifier sees this path, so it says nothing of the case, whose name may give the answer away.
        const directory = await realpath(await mkdtemp(join(tmpdir(), "project-")));
        let cache: string | undefined;
        try {
          await buildRepository(directory, { ...sources, added: without.includes("examples") ? {} : examples }).catch(
            refuse,
          );
          const project = await openProject(directory);
          cache = cacheFolder(project.repository);
          const options = { base: "main" };
          const task = await chooseTask(project, truth.task, options.base).catch(refuse);
          const { length } = (await findAgreement(project, task, options)).agreed.criteria;
          if (length !== criteria.length)
            refuse(
              `${truth.task} has ${count(length, "criterion", "criteria")} and ${file} labels ${criteria.length}; give each one verdict.`,
            );
          return await use({ project, task, options });
        } finally {
          for (const each of [directory, cache]) if (each) await removeFolder(each).catch(() => {});
        }
      },
    };
  });
}
