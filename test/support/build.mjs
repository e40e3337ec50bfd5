import { execFileSync } from "node:child_process";

/** Tests start the built CLI and load its assets, so they always begin from a fresh build. */
export default function build() {
  execFileSync(process.execPath, ["esbuild.config.mjs"], { stdio: "inherit" });
}
