import { join } from "node:path";
import envPaths from "env-paths";
import { z } from "zod";
import { digest } from "../domain/hash";
import type { Repository } from "../git";
import { readRecord, writeRecord } from "./records";

/** What the network is wanted for: every command, a model's included, or a setup command. With no `command`, any. */
export const NetworkUse = z.object({ by: z.enum(["all", "setup"]), command: z.string().optional() });
export type NetworkUse = z.infer<typeof NetworkUse>;

const Answer = NetworkUse.extend({ isGranted: z.boolean() });
export type NetworkAnswer = z.infer<typeof Answer>;

const Grant = z.object({
  formatVersion: z.literal(1),
  repository: z.string(),
  /** All that an earlier version writes or reads. There it lets every command through. */
  network: z.boolean(),
  answers: z.array(Answer).optional(),
});

export const NO_NETWORK: NetworkAnswer[] = [
  { by: "all", isGranted: false },
  { by: "setup", isGranted: false },
];

/** Oldest first. They are kept in the user's own settings folder, where no repository can put them. */
export async function readNetworkAnswers(repository: Repository): Promise<NetworkAnswer[]> {
  const grant = await readRecord(grantFile(repository), Grant);
  if (!grant) return [];
  // A bare yes does not say what was asked, so it stands for the lesser of the two questions.
  return grant.answers ?? (grant.network ? [{ by: "setup", isGranted: true }] : NO_NETWORK);
}

export function writeNetworkAnswers(repository: Repository, answers: NetworkAnswer[]): Promise<void> {
  const network = answers.findLast(({ by }) => by === "all")?.isGranted ?? false;
  return writeRecord(grantFile(repository), {
    formatVersion: 1,
    repository: repository.commonDirectory,
    network,
    answers,
  });
}

function grantFile(repository: Repository): string {
  return join(envPaths("taskverify", { suffix: "" }).config, "grants", `${digest(repository.commonDirectory)}.json`);
}
