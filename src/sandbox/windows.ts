import { spawnSync } from "node:child_process";
import { join } from "node:path";

/** Ends processes with all that descend from them. Windows loses track of those whose parent has already ended. */
export function endTrees(pids: number[]): void {
  const taskkill = join(process.env.SYSTEMROOT ?? "C:\\Windows", "System32", "taskkill.exe");
  if (pids.length > 0)
    spawnSync(taskkill, [...pids.flatMap((pid) => ["/pid", `${pid}`]), "/t", "/f"], { windowsHide: true });
  // A policy may forbid taskkill.
  for (const pid of pids) {
    try {
      process.kill(pid);
    } catch {
      // It has ended.
    }
  }
}
