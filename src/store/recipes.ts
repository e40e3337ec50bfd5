import { join } from "node:path";
import { z } from "zod";
import type { Repository } from "../git";
import { readRecord, recordsFolder, writeRecord } from "./records";

const Recipes = z.object({ formatVersion: z.literal(1), commands: z.array(z.string()) });
const MOST_KEPT = 12;

/** Commands that backed a pass in this repository, newest first. They are hints, so a damaged list is an empty one. */
export async function readRecipes(repository: Repository): Promise<string[]> {
  return (await readRecord(recipesFile(repository), Recipes).catch(() => undefined))?.commands ?? [];
}

export async function addRecipes(repository: Repository, commands: string[]): Promise<void> {
  if (commands.length === 0) return;
  const kept = [...new Set([...commands, ...(await readRecipes(repository))])].slice(0, MOST_KEPT);
  await writeRecord(recipesFile(repository), { formatVersion: 1, commands: kept });
}

function recipesFile(repository: Repository): string {
  return join(recordsFolder(repository), "recipes.json");
}
