// Collects the licences of the packages that the build puts into dist/.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

const LEGAL_FILE = /^(licen[cs]e|copying|notice|third-?party)/i;

/** `paths` are the files that were bundled or copied. */
export async function collectNotices(paths) {
  const folders = new Set(paths.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = new Set(await Promise.all([...folders].map(describePackage)));
  return ["Task Verifier includes these packages.", ...[...notices].sort()].join(`\n\n${"=".repeat(80)}\n`);
}

async function describePackage(folder) {
  const { name, version, license, author } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const files = (await readdir(folder)).filter((file) => LEGAL_FILE.test(file));
  if (!license && files.length === 0) throw new Error(`${name} states no licence, so it cannot be shipped.`);
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), "utf8")));
  const credit = `It comes with no licence text. Its author: ${author?.name ?? author ?? "not named"}.`;
  return [`${name} ${version} (${license ?? "see below"})`, ...(texts.length > 0 ? texts : [credit])].join("\n\n");
}
