import { type Publication, preparePublication } from "../../workflow";
import type { TaskRef } from "../rows/state";
import { openTask } from "./projects";
import type { TrackerCredentials } from "./trackers";

export async function previewComment(
  ref: TaskRef,
  credentials: TrackerCredentials,
): Promise<{ name: string; text: string }> {
  const { pull, text } = await prepare(ref, credentials);
  return { name: `${pull.owner}/${pull.repo}#${pull.number}`, text };
}

/** Looks again, as the branch may have moved while the person read the question. */
export async function publish(ref: TaskRef, credentials: TrackerCredentials): Promise<string> {
  return (await prepare(ref, credentials)).post();
}

async function prepare(ref: TaskRef, credentials: TrackerCredentials): Promise<Publication> {
  return preparePublication(...(await openTask(ref)), { tracker: { credentials, fetch } });
}
