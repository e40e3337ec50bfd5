import { type Diff, decodeText } from "../domain/change";
import type { Contract } from "../domain/contract";
import { digest } from "../domain/hash";
import { SETTINGS_FOLDER } from "../domain/paths";
import { oneLine } from "../domain/text";
import type { Steering } from "./contract";

export const PROOF_FOLDER = `${SETTINGS_FOLDER}/proof/`;
/** A probe that needs longer is not kept, and one that comes to need longer is taken to hang. */
export const PROBE_TIMEOUT_MS = 120_000;

/** A script in the repository that exits with 0 while an earlier task's criterion holds. */
export interface KeptProbe {
  path: string;
  text: string;
}

/** What a kept probe says of itself in its first lines. */
interface Label {
  task: string;
  criterion: number;
  wording: string;
}

export function isProofPath(path: string): boolean {
  return path.startsWith(PROOF_FOLDER) && path.endsWith(".sh");
}

export function toProofFolder(taskKey: string): string {
  return `${PROOF_FOLDER}${taskKey.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(-80)}/`;
}

/** Its name ends in a hash of its text, so it never takes the place of another probe. */
export function toKeptProbe({ task, criterion, wording }: Label, script: string): KeptProbe {
  const text = `#!/usr/bin/env bash
# Criterion ${criterion} of ${oneLine(task)}: ${oneLine(wording)}
#
# Run it with bash from the repository's root. It exits with 0 while the criterion holds.
# If the behaviour changes on purpose, delete this file and run "taskverify accept".

${script}`;
  const words = wording.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const name = [criterion, ...words.slice(0, 6)].join("-").slice(0, 50);
  return { path: `${toProofFolder(task)}${name}.${digest(text).slice(0, 6)}.sh`, text };
}

/** Whether the file is as `toKeptProbe` made it, so that no person's edit is lost with it. */
export function isUnedited({ path, text }: KeptProbe): boolean {
  return path.endsWith(`.${digest(text).slice(0, 6)}.sh`);
}

/** Undefined for a script that a person wrote without that line. */
export function readLabel({ text }: KeptProbe): (Label & { line: number }) | undefined {
  const found = /^# Criterion (\d+) of (.+?): (.*)$/m.exec(text);
  if (!found) return undefined;
  const [, criterion, task = "", wording = ""] = found;
  return { task, criterion: Number(criterion), wording, line: text.slice(0, found.index).split("\n").length };
}

export async function readProbes(files: Diff["files"], paths: string[]): Promise<Steering> {
  const read = await files.read(paths.filter(isProofPath));
  return Object.fromEntries([...read].map(([path, bytes]) => [path, decodeText(bytes).replaceAll("\r\n", "\n")]));
}

/**
 * The base's probes that the branch changed, on both sides; a removed one is empty. Only these join the steering files,
 * so that the number of kept probes has no limit, and a new one changes no contract.
 */
export async function readProofEdits({ changes, baseFiles, files }: Diff): Promise<Record<"atBase" | "now", Steering>> {
  const atBase = await readProbes(
    baseFiles,
    changes.filter(({ status }) => status !== "added").map(({ path, oldPath }) => oldPath ?? path),
  );
  const now = await readProbes(files, Object.keys(atBase));
  return { atBase, now: Object.fromEntries(Object.keys(atBase).map((path) => [path, now[path] ?? ""])) };
}

/** Each probe that the branch changed is agreed as a person accepted it, or else as the base has it. */
export function withAgreedProof(agreed: Contract, atBase: Steering): Contract {
  const held = Object.entries(agreed.steering).filter(([path]) => !isProofPath(path) || path in atBase);
  return { ...agreed, steering: { ...atBase, ...Object.fromEntries(held) } };
}

/** The probes that judge this work: the base's, with the edits that a person has accepted. */
export async function listKeptProbes({ baseFiles }: Diff, { steering }: Contract): Promise<KeptProbe[]> {
  const texts = { ...(await readProbes(baseFiles, await baseFiles.list())), ...steering };
  return Object.entries(texts)
    .filter(([path, text]) => isProofPath(path) && text.trim())
    .map(([path, text]) => ({ path, text }));
}
