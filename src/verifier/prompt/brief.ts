import { z } from "zod";
import { STANDING_CRITERION } from "../../domain/contract";
import answer from "./answer.md";
import { asData, bullets, joinSections, section } from "./data";
import judging from "./judging.md";

const text = z.union([z.string(), z.number().transform(String)]).nullish();
const entry = z.union([z.string(), z.record(z.string(), z.unknown()).transform((value) => JSON.stringify(value))]);
const texts = z.union([z.array(entry), entry.transform((one) => [one])]).nullish();

/** What a verifier is told of a task. It is also the JSON that `prompt` and a project's own prompt script take. */
export const Brief = z.object({
  task: z.object({ id: text, title: text, why: text, desc: text, scope: texts, out_of_scope: texts }).nullish(),
  acceptance: texts,
  workspace: z.object({ url: text, branch: text, base: text, path: text }).nullish(),
  repo_context: texts,
  rules: texts,
  recipes: texts,
  feedback: texts,
  side_effects: text,
  /** These two replace our own sentences, word for word. */
  side_effects_text: text,
  diff_criterion: text,
});
export type Brief = z.infer<typeof Brief>;

/** A whole prompt for a verifier that brings its own tools. */
export function standalonePrompt(brief: Brief): string {
  // With no indent, a caller's sentences stay exactly as given.
  const criteria = listCriteria(numberedCriteria(brief), "");
  return `${joinSections(judging.trim(), describeTask(brief), criteria, answer.trim())}\n`;
}

/** What a project's script reads. Only the criteria and the recipes are lists; all else is one text. */
export function briefAsJson(brief: Brief): string {
  const { task, repo_context, rules, feedback } = brief;
  const joined = (items: string[] | null | undefined, separator = "\n\n"): string => items?.join(separator) ?? "";
  return JSON.stringify({
    ...brief,
    task: { ...task, scope: joined(task?.scope, ", "), out_of_scope: joined(task?.out_of_scope, ", ") },
    repo_context: joined(repo_context),
    rules: joined(rules),
    feedback: joined(feedback),
    side_effects_text: brief.side_effects_text || sideEffectsText(brief.side_effects),
  });
}

export function describeTask(brief: Brief): string {
  const { task, workspace } = brief;
  const about = labelled({
    Id: task?.id,
    Title: task?.title,
    Why: task?.why,
    Scope: task?.scope?.join(", "),
    "Out of scope": task?.out_of_scope?.join(", "),
    Description: task?.desc,
  });
  const place = labelled({
    Repository: workspace?.url,
    Path: workspace?.path,
    Branch: workspace?.branch,
    Base: workspace?.base,
  });
  const given = (source: string, items: string[] | null | undefined, introduction = "", list = false): string[] => {
    const filled = items?.filter((item) => item.trim()) ?? [];
    return filled.length > 0 ? [introduction, asData(source, list ? bullets(filled) : filled.join("\n\n"))] : [];
  };
  return joinSections(
    section("The task", about && asData("task", about)),
    section("Where the work is", place),
    section("What you may do", brief.side_effects_text || sideEffectsText(brief.side_effects)),
    section("The project's rules", ...given("rules", brief.rules)),
    section("About this repository", ...given("context", brief.repo_context)),
    section(
      "Recipes",
      ...given(
        "recipes",
        brief.recipes,
        "These commands worked in earlier runs. They are hints, and decide nothing.",
        true,
      ),
    ),
    section(
      "Last time",
      ...given(
        "feedback",
        brief.feedback,
        "This was found in an earlier attempt. The work may have changed since, so check it afresh.",
        true,
      ),
    ),
  );
}

/** Anything that we do not know gets the tightest limit. */
export function sideEffectsText(sideEffects: string | null | undefined): string {
  const reach =
    sideEffects === "network"
      ? "You may use the network to read, and to fetch dependencies."
      : "Do not use the network, apart from servers that you start yourself on loopback.";
  return `You may build, run and test inside the workspace, and write to scratch folders. ${reach} Never push, publish, deploy, send messages or change an outside service; a criterion that can be checked only that way is unverifiable.`;
}

function numberedCriteria(brief: Brief): { id: number; text: string }[] {
  const all = [...(brief.acceptance ?? []), brief.diff_criterion || STANDING_CRITERION.message];
  return all.map((criterion, index) => ({ id: index + 1, text: criterion }));
}

export function listCriteria(criteria: { id: number; text: string }[], indent = "   "): string {
  const lines = criteria.map(({ id, text }) => `${id}. ${text.replaceAll("\n", `\n${indent}`)}`);
  return section("Criteria to verify", asData("criteria", lines.join("\n")));
}

function labelled(values: Record<string, string | null | undefined>): string {
  return Object.entries(values)
    .flatMap(([label, value]) => (value ? [`${label}: ${value}`] : []))
    .join("\n");
}
