import { realpath } from "node:fs/promises";
import { EXAMPLES_FOLDER } from "../../contract/steering";
import { UserError } from "../../domain/errors";
import { listSome } from "../../domain/text";
import { isWithin } from "../../sandbox/files";
import { SYSTEM_FOLDERS } from "../../sandbox/toolchains";
import { readSteeringFiles } from "../../store/steering-files";
import { asSteering } from "../agreement/steering";
import type { Project } from "../project/project";
import type { Permissions } from "../verify/conditions";
import type { Case } from "./case";
import { casesIn } from "./folder-cases";
import { overruledCases } from "./overruled-cases";

export interface CaseChoice extends Pick<Permissions, "noSandbox" | "readablePaths"> {
  /** Folders of labelled cases. */
  folders: string[];
  /** The team's repository, whose examples steer every run. There need be none. */
  project?: Project;
  /** Whether to add that repository's overruled runs. */
  overruled?: boolean;
  /** Keeps only the cases with one of these names, or of these projects or tasks. */
  only?: string[];
}

/** The cases for `evaluate`. Throws a UserError if there are none. */
export async function gatherCases(choice: CaseChoice): Promise<{ cases: Case[]; notices: string[] }> {
  const { folders, project, only = [] } = choice;
  const examples = project
    ? asSteering(await readSteeringFiles(project.repository.root, [EXAMPLES_FOLDER], () => false))
    : {};
  const own = project && choice.overruled ? await overruledCases(project) : { cases: [], notices: [] };
  const all = [...(await Promise.all(folders.map((folder) => casesIn(folder, examples)))).flat(), ...own.cases];
  if (all.length === 0) {
    throw new UserError(
      "misuse",
      own.notices[0] ?? 'There is no case: name a folder of cases, or mark a wrong verdict with "taskverify overrule".',
    );
  }
  const names = all.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new UserError("misuse", `Two cases are named ${twice}; give their folders different names.`);
  const isNamed = (name: string, wanted: string): boolean => [name, name.replace(/[/@][^/@]*$/, "")].includes(wanted);
  const stranger = only.find((wanted) => !names.some((name) => isNamed(name, wanted)));
  if (stranger !== undefined)
    throw new UserError("misuse", `No case is named ${stranger}; choose from ${listSome(names, 10)}.`);

  const cases = all.filter(({ name }) => only.length === 0 || only.some((wanted) => isNamed(name, wanted)));
  return { cases, notices: [...own.notices, ...(await exposure(choice))] };
}

/** The sandbox hides a folder of cases, unless it lies among the programs that commands need. */
async function exposure({ folders, noSandbox, readablePaths = [] }: CaseChoice): Promise<string[]> {
  if (noSandbox) return ["With no sandbox, a verifier that went looking could read the labels."];
  const places = await Promise.all(folders.map((folder) => realpath(folder)));
  return places
    .filter((place) => [...SYSTEM_FOLDERS, ...readablePaths].some((shown) => isWithin(shown, place)))
    .map((place) => `The sandbox shows ${place}, so a verifier that went looking could read the labels; move it.`);
}
