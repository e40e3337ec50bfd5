import { type Message, say } from "../domain/message";
import type { Phrase } from "../domain/phrase";
import { emptyTree, isShallow } from "./base";
import { headCommit, type Repository } from "./repository";
import { gitRecords } from "./run";

export interface BaseSuggestion {
  /** To pass as the `ref` of `detectBase`. */
  ref: string;
  label: string;
  phrase?: Phrase;
}

const MOST_PER_KIND = 4;

/** Answers to "which commits?" when there is no diff: the last commit, then those that name the task or touch its files. */
export async function suggestBases(
  repository: Repository,
  task: { id: string; files: string[] },
): Promise<BaseSuggestion[]> {
  const head = await headCommit(repository);
  const log = (...filter: string[]): Promise<string[]> =>
    gitRecords(
      { directory: repository.root },
      ["log", "-z", "--no-show-signature", "--format=%P%n%h %s", `--max-count=${MOST_PER_KIND}`, head, ...filter],
      // A task file may lie outside the repository, which git refuses as a path.
      { answers: [128] },
    );
  const id = task.id.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const [recent, naming, touching] = await Promise.all([
    log("--"),
    log("--extended-regexp", "--regexp-ignore-case", `--grep=(^|[^[:alnum:]])${id}([^[:alnum:]]|$)`, "--"),
    task.files.length > 0 ? log("--", ...task.files) : [],
  ]);

  const suggestions = new Map<string, Message>();
  const offer = (records: string[], describe: (commit: string) => Message): void => {
    for (const record of records) {
      const [parents = "", commit = ""] = record.split("\n");
      // The first commit of a shallow clone only seems to have no parent.
      const ref = parents.split(" ")[0] || (isShallow(repository) ? "" : emptyTree(head));
      if (ref && !suggestions.has(ref)) suggestions.set(ref, describe(commit));
    }
  };
  offer(recent.slice(0, 1), (commit) => say("The last commit: {0}", commit));
  offer(naming, (commit) => say("From the commit that names {0}: {1}", task.id, commit));
  offer(touching, (commit) => say("From the commit that touches the task's files: {0}", commit));
  return [...suggestions].map(([ref, { message, phrase }]) => ({ ref, label: message, phrase }));
}
