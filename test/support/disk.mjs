import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./repository.mjs";

const asRoot = (...command) => (process.getuid?.() === 0 ? command : ["sudo", "-n", ...command]);
const succeeds = ([program, ...args]) => spawnSync(program, args).status === 0;

/**
 * Moves a folder, such as a repository's root, onto a small disk until the test ends. Its path stays the same.
 * `leave(bytes)` fills the disk until only that much is free, and `free()` takes the filler away.
 */
export function onSmallDisk(context, folder, megabytes = 4) {
  const disk = temporaryFolder("disk");
  if (!succeeds(asRoot("mount", "-t", "tmpfs", "-o", `size=${megabytes}m`, "tmpfs", disk)))
    context.skip("Mounting a small disk needs Linux, and root or sudo.");
  context.onTestFinished(() => succeeds(asRoot("umount", "--lazy", folder, disk)));
  cpSync(folder, join(disk, "files"), { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  const [program, ...args] = asRoot("mount", "--bind", join(disk, "files"), folder);
  execFileSync(program, args);

  const filler = join(disk, "filler");
  const free = () => rmSync(filler, { force: true });
  return {
    free,
    leave(bytes) {
      free();
      const { bavail, bsize } = statfsSync(disk);
      writeFileSync(filler, Buffer.alloc(Math.max(0, bavail * bsize - bytes)));
    },
  };
}
