import { posix } from "node:path";
import { z } from "zod";
import { parseConfig } from "../../contract/steering";
import { CONFIG_FILE, type Config } from "../../domain/config";
import { parseJsonFile } from "../../domain/json-file";
import { advise, type Message, say } from "../../domain/message";
import { SERVICE_KINDS } from "../../domain/services";
import { listSome } from "../../domain/text";
import type { Work } from "../../git";
import { explainInstall, findService } from "../../sandbox";
import { ENV_FILES } from "../../sandbox/services/variables";
import { readDeclarations } from "./declarations";
import { findUninstalled } from "./installs";
import { findPreparation } from "./preparation";
import { findOtherImages, findServices } from "./services";
import { findVariables } from "./variables";

/** Something that the project needs and that a run would not have. */
export interface Need extends Message {
  subject: "install" | "service" | "setup" | "env" | "config" | "done";
  /** Little could be verified without it. Otherwise the project may well do without. */
  isCertain: boolean;
}

/** What to add to the config. */
export interface Additions {
  services: string[];
  setup?: string;
  env: Record<string, string>;
  definition_of_done?: string[];
}

/** The agreed config. One that has the key "services", even with none, is a person's answer to what we could only guess. */
type Answered = Config & { namesServices: boolean };

export function readAnswered(text: string | undefined): Answered {
  const config = parseConfig({ [CONFIG_FILE]: text ?? "" });
  return {
    ...config,
    namesServices: "services" in (parseJsonFile(CONFIG_FILE, text ?? "", z.looseObject({})).value ?? {}),
  };
}

/** Reads the project's files, and runs nothing of it. */
export async function findNeeds(work: Work, config: Answered): Promise<{ needs: Need[]; additions: Additions }> {
  const declared = await readDeclarations(work.files);
  const needs = await findUninstalled(work, declared, config);
  const kinds = SERVICE_KINDS.filter(({ name }) => config.services.includes(name));
  const services: string[] = [];
  for (const kind of kinds) {
    if (!(await findService(kind, work.repository.root)))
      needs.push({ subject: "install", isCertain: true, ...explainInstall(kind) });
  }
  for (const { kind, files, isCertain } of findServices(declared)) {
    if (kinds.includes(kind) || (config.namesServices && !isCertain)) continue;
    const isBinding = isCertain && !config.namesServices;
    const why = say(
      "The project uses {0} (see {1}), and the config does not start it.",
      kind.title,
      listSome(files, 3),
    );
    needs.push({ subject: "service", isCertain: isBinding, ...why });
    const isInstalled = await findService(kind, work.repository.root);
    if (!isInstalled) needs.push({ subject: "install", isCertain: isBinding, ...explainInstall(kind) });
    // A service that cannot start stops every run, which is too much for a guess.
    if (!isInstalled && !isBinding) continue;
    services.push(kind.name);
    kinds.push(kind);
  }
  const images = config.services.some((service) => typeof service !== "string") ? [] : findOtherImages(declared);
  if (images.length > 0) {
    const why = say(
      'CI also starts {0}. If the tests need that, add it to "services" as one of your own.',
      listSome(images),
    );
    needs.push({ subject: "service", isCertain: false, ...why });
  }

  const hasDatabase = kinds.some(({ account }) => account.database);
  const steps = config.setup === undefined ? findPreparation(declared, hasDatabase) : [];
  for (const { command, file } of steps)
    needs.push({
      subject: "setup",
      isCertain: false,
      ...say("A fresh copy needs `{0}` first (see {1}).", command, file),
    });

  const { values: env, unknown } = await findVariables(work, declared, kinds, config);
  if (Object.keys(env).length > 0) {
    const why = say("The code reads {0}, which commands would not get as it expects.", listSome(Object.keys(env)));
    needs.push({ subject: "env", isCertain: false, ...why });
  }
  if (unknown.length > 0) {
    const why = advise(
      'Only CI has a value for {0}. If the tests need one, give it under "env" or let yours in with --pass-env.',
      'Only CI has a value for {0}. If the tests need one, give it under "env" or in the setting taskverify.sandbox.passEnvironment.',
      listSome(unknown),
    );
    needs.push({ subject: "env", isCertain: false, ...why });
  }
  const sources = [...declared.jobs, ...declared.composeFiles, ...steps].map(({ file }) => file);
  const isSource = (path: string): boolean => sources.includes(path) || ENV_FILES.includes(posix.basename(path));
  const edited = work.changes.map(({ path }) => path).filter(isSource);
  if (edited.length > 0 && steps.length + Object.keys(env).length > 0) {
    const why = say(
      "This branch changed {0}, which the offer draws on. Read it first: a variable or a command can switch a test off.",
      listSome(edited),
    );
    needs.push({ subject: "config", isCertain: false, ...why });
  }
  const setup = steps.map(({ command }) => command).join(" && ") || undefined;
  return { needs, additions: { services, setup, env } };
}

/** For the start of a run, before anything is spent on a project whose database is not there. */
export async function warnOfServices(work: Work, config: Answered): Promise<Message[]> {
  const wanted = config.namesServices ? [] : findServices(await readDeclarations(work.files));
  const titles = wanted.filter(({ isCertain }) => isCertain).map(({ kind }) => kind.title);
  if (titles.length === 0) return [];
  return [
    advise(
      'The project uses {0}, which this run does not start; "taskverify doctor --write" sets that up, and "services": [] in {1} declines it.',
      'The project uses {0}, which this run does not start; “Set up this project” does that, and "services": [] in {1} declines it.',
      titles.join(", "),
      CONFIG_FILE,
    ),
  ];
}
