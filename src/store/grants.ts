import { join } from "node:path";
import envPaths from "env-paths";
import { z } from "zod";
import { digest } from "../domain/hash";
import type { Repository } from "../git";
import { readRecord, writeRecord } from "./records";

const Grant = z.object({ formatVersion: z.literal(1), repository: z.string(), network: z.boolean() });

/** Undefined until the user has been asked. It is kept in the user's own settings folder, where no repository can put it. */
export async function readNetworkGrant(repository: Repository): Promise<boolean | undefined> {
  return (await readRecord(grantFile(repository), Grant))?.network;
}

export function writeNetworkGrant(repository: Repository, network: boolean): Promise<void> {
  return writeRecord(grantFile(repository), { formatVersion: 1, repository: repository.commonDirectory, network });
}

function grantFile(repository: Repository): string {
  return join(envPaths("taskverify", { suffix: "" }).config, "grants", `${digest(repository.commonDirectory)}.json`);
}
