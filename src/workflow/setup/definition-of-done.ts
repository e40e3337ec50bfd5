import { z } from "zod";
import { readInstructions } from "../../contract/agent-instructions";
import { meansSame } from "../../contract/edits";
import { decodeText, type FileSource } from "../../domain/change";
import { say } from "../../domain/message";
import type { Task } from "../../domain/task";
import { listSome } from "../../domain/text";
import { readDefinitionOfDone } from "../../tasks/definition-of-done";
import { parseYamlFile } from "../../tasks/front-matter";
import type { Need } from "./needs";

const BACKLOG_CONFIGS = ["backlog/config.yml", ".backlog/config.yml", "backlog.config.yml"];
const BacklogConfig = z.object({ definition_of_done: z.string().array() });
const MOST_TASKS = 50;

/** The Definition of Done that a repository states outside our config, word for word. */
export async function findStatedDefinition(
  files: FileSource,
  tasks: Task[],
): Promise<{ criteria: string[]; need: Need } | undefined> {
  const instructions = await readInstructions(files, []);
  const configs = [...(await files.read(BACKLOG_CONFIGS))].map(([path, bytes]) => ({
    path,
    items: BacklogConfig.safeParse(parseYamlFile(bytes).toJSON()).data?.definition_of_done ?? [],
  }));
  const stated = [
    ...instructions.map(({ path, text }) => ({ path, items: readDefinitionOfDone(path, text).items })),
    ...(configs.some(({ items }) => items.length > 0) ? configs : await findCommonToTasks(files, tasks)),
  ].filter(({ items }) => items.length > 0);
  const all = stated.flatMap(({ items }) => items.map((item) => item.trim()).filter(Boolean));
  if (all.length === 0) return undefined;
  const why = say(
    'A Definition of Done is stated in {0}, and tasks are not held to it; "definition_of_done": [] in the config declines it.',
    listSome(stated.map(({ path }) => path)),
  );
  return {
    criteria: all.filter((text, index) => all.findIndex((other) => meansSame(text, other)) === index),
    need: { subject: "done", isCertain: false, ...why },
  };
}

/** What only some tasks list is theirs alone, and so is a list that stands in for a task's criteria. */
async function findCommonToTasks(files: FileSource, tasks: Task[]): Promise<{ path: string; items: string[] }[]> {
  const latest = tasks.filter(({ format }) => format === "backlog").slice(-MOST_TASKS);
  const lists = [...(await files.read(latest.map(({ file }) => file)))]
    .map(([path, bytes]) => ({ path, ...readDefinitionOfDone(path, decodeText(bytes)) }))
    .filter(({ items, hasAcceptance }) => items.length > 0 && hasAcceptance);
  const isCommon = (text: string): boolean => lists.every(({ items }) => items.some((item) => meansSame(item, text)));
  return lists.slice(0, 1).map(({ path, items }) => ({ path, items: items.filter(isCommon) }));
}
