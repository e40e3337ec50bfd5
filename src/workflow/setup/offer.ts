import type { Steering } from "../../contract/contract";
import { CONFIG_FILE } from "../../domain/config";
import { UserError } from "../../domain/errors";
import { advise } from "../../domain/message";
import { captureWork, detectBase, type Work } from "../../git";
import { setJsonValue } from "../../tasks/edit/json";
import { findAgreement } from "../agreement/agreement";
import { tasksOfWork } from "../agreement/branch-tasks";
import { acceptConfig, isSameConfig, withAcceptedConfig } from "../agreement/config";
import { asSteering } from "../agreement/steering";
import { diskReader, type FileChange } from "../authoring/task-changes";
import type { Project } from "../project/project";
import { answerNetwork, findUnansweredUses } from "../verify/network";
import { findStatedDefinition } from "./definition-of-done";
import { type Additions, findNeeds, type Need, readAnswered } from "./needs";

/** What the project lacks, and the config that would provide it. */
export interface Setup {
  needs: Need[];
  offer?: Offer;
}

export interface Offer {
  /** What it adds, as JSON for a person to read. */
  shown: string;
  /** To the file on the disk. None if that has it all already. */
  changes: FileChange[];
  /** The agreed config without the additions and with them. No other edit that the file may hold is in it. */
  agreed: { before: string | undefined; after: string };
}

/** Goes by the config that a run of this branch would use, which need not be the file on the disk. */
export async function examineSetup(project: Project): Promise<Setup> {
  const work = await captureWork(project.repository, await detectBase(project.repository));
  const onDisk = await diskReader(project)(CONFIG_FILE);
  const before = (await findAgreedSteering(project, work, onDisk))[CONFIG_FILE];
  const config = readAnswered(before);
  const { needs, additions } = await findNeeds(work, config);
  const { services, setup, env } = additions;
  // It makes verdicts stricter, so it gets a yes of its own, once the project has what it needs to run.
  if (!config.definition_of_done && services.length === 0 && !setup && Object.keys(env).length === 0) {
    const stated = await findStatedDefinition(work.baseFiles, project.tasks);
    if (stated) needs.push(stated.need);
    additions.definition_of_done = stated?.criteria;
  }
  const added = { ...additions, services: services.length > 0 ? services : undefined, env: Object.keys(env)[0] && env };
  const shown = JSON.stringify(added, null, 2);
  const after = shown === "{}" ? before : withAdditions(before, additions);
  const written = shown === "{}" ? onDisk : withAdditions(onDisk ?? before, additions);
  if (!isSameConfig(after, written)) {
    const why = advise(
      '{0} has edits that nobody has accepted, so runs go without them; "taskverify accept" agrees to them for a task.',
      "{0} has edits that nobody has accepted, so runs go without them; “Accept these criteria” agrees to them for a task.",
      CONFIG_FILE,
    );
    needs.push({ subject: "config", isCertain: false, ...why });
  }
  if (after === undefined || written === undefined || after === before) return { needs };
  const changes = written === onDisk ? [] : [{ file: CONFIG_FILE, before: onDisk, after: written }];
  return { needs, offer: { shown, changes, agreed: { before, after } } };
}

/** Makes the offer count before it is on the base. The caller must have shown it to a person. */
export async function acceptOffer({ repository }: Project, { agreed }: Offer): Promise<void> {
  await acceptConfig(repository, agreed);
  if (readAnswered(agreed.before).setup !== undefined) return;
  // A setup command of ours downloads nothing, so nobody is asked to grant it the network.
  const unanswered = await findUnansweredUses(repository, readAnswered(agreed.after));
  const uses = unanswered.filter(({ by }) => by === "setup");
  if (uses.length > 0) await answerNetwork(repository, uses, false);
}

async function findAgreedSteering(project: Project, work: Work, onDisk: string | undefined): Promise<Steering> {
  const { likely } = await tasksOfWork(project, work);
  const agreement =
    likely &&
    (await findAgreement(project, likely, { tree: work.tree }).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
    }));
  if (agreement) return agreement.agreed.steering;
  const atBase = asSteering(await work.baseFiles.read([CONFIG_FILE]));
  // A file that git ignores has no version at the base, and counts as it is.
  const isIgnored = onDisk !== undefined && (await work.files.read([CONFIG_FILE])).size === 0;
  if (isIgnored) return { [CONFIG_FILE]: onDisk };
  return (await withAcceptedConfig(project.repository, atBase, onDisk)).steering;
}

/** Comments, spacing and every value that the file has stay as they are. */
function withAdditions(given: string | undefined, { services, setup, env, definition_of_done }: Additions): string {
  const has = readAnswered(given);
  let text = given?.trim() ? given : "{}\n";
  const lacking = services.filter((name) => !has.services.includes(name));
  if (!has.namesServices && lacking.length > 0) text = setJsonValue(text, ["services"], lacking);
  else for (const name of lacking) text = setJsonValue(text, ["services", -1], name);
  if (setup && has.setup === undefined) text = setJsonValue(text, ["setup"], setup);
  for (const [name, value] of Object.entries(env))
    if (!Object.hasOwn(has.env, name)) text = setJsonValue(text, ["env", name], value);
  if (definition_of_done && !has.definition_of_done)
    text = setJsonValue(text, ["definition_of_done"], definition_of_done);
  return text;
}
