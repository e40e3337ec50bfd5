import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A coding agent obeys the settings of the folder that it starts in, so `cwd` is ours and stays empty. */
export async function inEmptyFolder<Result>(use: (cwd: string, files: string) => Promise<Result>): Promise<Result> {
  const files = await mkdtemp(join(tmpdir(), "taskverify-"));
  try {
    await mkdir(join(files, "empty"));
    return await use(join(files, "empty"), files);
  } finally {
    await rm(files, { recursive: true, force: true, maxRetries: 3 });
  }
}
