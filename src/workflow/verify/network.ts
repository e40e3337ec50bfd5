import { parseConfig } from "../../contract/steering";
import { CONFIG_FILE, type Config } from "../../domain/config";
import { advise, type Message, say } from "../../domain/message";
import { oneLine } from "../../domain/text";
import { commitSource, detectBase, type Repository } from "../../git";
import {
  type NetworkAnswer,
  type NetworkUse,
  NO_NETWORK,
  readNetworkAnswers,
  writeNetworkAnswers,
} from "../../store/grants";
import { asSteering, readSteeringFiles } from "../agreement/steering";

const ALL: NetworkUse = { by: "all" };

/** Which commands get the network under this config. A grant covers what the person was asked, and nothing wider. */
export async function settleNetwork(
  repository: Repository,
  config: Config,
  isGrantedForRun = false,
): Promise<{ forAll: boolean; forSetup: boolean; notices: Message[] }> {
  const answers = await readNetworkAnswers(repository);
  const isGranted = (use: NetworkUse): boolean => isGrantedForRun || findAnswer(answers, use) === true;
  const setup: NetworkUse = { by: "setup", command: config.setup };
  const asksForAll = config.side_effects === "network";
  const notices: Message[] = [];
  if (isGrantedForRun && listUses(config).length === 0) {
    notices.push(
      say(
        '--allow-network had no effect: it grants what the agreed .taskverify/config.json asks for, and that has neither "setup" nor "side_effects": "network". For a database, "taskverify doctor" offers a service that needs no network.',
      ),
    );
  } else if (asksForAll && !isGranted(ALL)) {
    notices.push(
      advise(
        'This repository asks for the network, which you have not granted; "taskverify grant" allows it.',
        "This repository asks for the network, which you have not granted; “Set network access” allows it.",
      ),
    );
  } else if (config.setup && !isGranted(setup) && answers.some((each) => each.isGranted)) {
    notices.push(
      advise(
        'The setup command ran offline, as you granted the network to another one; "taskverify grant" allows it for: {0}',
        "The setup command ran offline, as you granted the network to another one; “Set network access” allows it for: {0}",
        oneLine(config.setup, 300),
      ),
    );
  }
  return { forAll: asksForAll && isGranted(ALL), forSetup: isGranted(setup), notices };
}

/** What a config wants the network for that the person has not been asked about. */
export async function findUnansweredUses(repository: Repository, config: Config): Promise<NetworkUse[]> {
  const answers = await readNetworkAnswers(repository);
  return listUses(config).filter((use) => findAnswer(answers, use) === undefined);
}

/**
 * What to ask a person who grants the network with no task at hand. A run may go by the base's config or by the
 * working tree's, so both count. Where neither wants it yet, the question is about a setup command. Each use
 * comes with the answer that holds for it now.
 */
export async function listNetworkUses(repository: Repository): Promise<NetworkAnswer[]> {
  const base = await detectBase(repository).catch(() => undefined);
  const atBase = base ? await commitSource(repository, base.commit).read([CONFIG_FILE]) : new Map();
  const onDisk = await readSteeringFiles(repository.root, [CONFIG_FILE]);
  const uses = [atBase, onDisk].flatMap((files) => {
    try {
      return listUses(parseConfig(asSteering(files)));
    } catch {
      // No run goes by a broken config, and the other one may be sound.
      return [];
    }
  });
  const asked: NetworkUse[] =
    uses.length > 0 ? [...new Map(uses.map((use) => [use.command, use])).values()] : [{ by: "setup" }];
  const answers = await readNetworkAnswers(repository);
  return asked.map((use) => ({ ...use, isGranted: findAnswer(answers, use) === true }));
}

/** Stores the answer to a question that showed exactly these uses. */
export async function answerNetwork(repository: Repository, uses: NetworkUse[], isGranted: boolean): Promise<void> {
  const earlier = await readNetworkAnswers(repository);
  const kept = earlier.filter((old) => !uses.some(({ by, command }) => by === old.by && command === old.command));
  await writeNetworkAnswers(repository, [...kept, ...uses.map((use) => ({ ...use, isGranted }))]);
}

/** Takes every grant back. Nothing is asked again until the person grants it. */
export function revokeNetwork(repository: Repository): Promise<void> {
  return writeNetworkAnswers(repository, NO_NETWORK);
}

function listUses({ setup, side_effects }: Config): NetworkUse[] {
  return [...(setup ? [{ by: "setup" as const, command: setup }] : []), ...(side_effects === "network" ? [ALL] : [])];
}

/** Undefined if the person was never asked. A yes to all commands covers the setup command too. */
function findAnswer(answers: NetworkAnswer[], use: NetworkUse): boolean | undefined {
  if (answers.some(({ by, isGranted }) => by === "all" && isGranted)) return true;
  return answers.findLast(({ by, command }) => by === use.by && (command ?? use.command) === use.command)?.isGranted;
}
