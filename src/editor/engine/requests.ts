import type { Message } from "../../domain/message";
import type { Spent } from "../../domain/usage";
import * as core from "../../workflow";
import type { TaskRef } from "../rows/state";
import { runJob } from "./host";
import { openTask, readListing, repositoryAt, requireProject } from "./projects";
import type { Job } from "./protocol";
import type { TrackerCredentials } from "./trackers";

export function takeRequest(
  job: Job,
  root: string,
  input: core.RequestInput,
  { credentials, ...how }: { credentials: TrackerCredentials; base?: string; expectsWork: boolean },
): Promise<{ key: string; notices: Message[]; spent?: Spent }> {
  return runJob(job, async (options) => {
    const project = requireProject(await readListing(root));
    const { task, notices, spent } = await core.takeRequest(project, input, {
      ...options,
      ...how,
      tracker: { credentials, fetch },
    });
    return { key: task.key, notices, spent };
  });
}

export async function branchRequest(
  root: string,
  credentials: TrackerCredentials,
): ReturnType<typeof core.describeBranchRequest> {
  return core.describeBranchRequest(await repositoryAt(root), { credentials, fetch });
}

export async function forgetRequest(ref: TaskRef): Promise<void> {
  await core.forgetRequest(...(await openTask(ref)));
}
