import { findBrowser, NO_BROWSER } from "../../browser/find";
import { errorMessage } from "../../domain/errors";
import { count } from "../../domain/text";
import { captureWork, detectBase } from "../../git";
import { describeLimits, detectIsolation } from "../../sandbox";
import type { Agent } from "../../verifier/agent";
import type { Need } from "../setup/needs";
import { examineSetup, type Offer } from "../setup/offer";
import { openProject, type Project, type ProjectOptions } from "./project";

export interface Diagnosis {
  subject: "git" | "tasks" | "base" | "sandbox" | "browser" | "model" | "project" | Need["subject"];
  ok: boolean;
  /** Only some tasks need it, so a verification can do without. */
  optional?: true;
  /** What was found or, if it is not ok, what is missing and the fix. */
  message: string;
}

/** Looks at all that a verification needs. It asks no model anything. */
export async function diagnose(
  directory: string,
  connect: () => Promise<Agent | undefined>,
  options: ProjectOptions & { browserPath?: string } = {},
): Promise<{ checks: Diagnosis[]; offer?: Offer }> {
  let project: Project | undefined;
  const git = await attempt("git", async () => {
    project = await openProject(directory, options);
    return `The repository is ${project.repository.root}.`;
  });
  const basics = project ? await diagnoseProject(project) : [];
  const hasBase = basics.some(({ subject, ok }) => subject === "base" && ok);
  const setup = project && hasBase ? await diagnoseSetup(project) : { checks: [] };
  const checks = [
    git,
    ...basics,
    ...setup.checks,
    await attempt("sandbox", async () => {
      const { isolation, problem } = await detectIsolation();
      if (isolation === "none") throw new Error(problem);
      return `Commands run in ${isolation}. ${describeLimits()}`;
    }),
    diagnoseBrowser(project?.repository.root, options.browserPath),
    await diagnoseModel(connect, project),
  ];
  return { ...setup, checks };
}

async function diagnoseModel(connect: () => Promise<Agent | undefined>, project?: Project): Promise<Diagnosis> {
  let agent: Agent | undefined;
  const found = await attempt("model", async () => {
    agent = await connect();
    if (!agent) return "None, by choice.";
    const money = agent.isUnpriced ? " Its price is not known, so no limit on money holds." : "";
    return `${agent.model}, paid for by ${agent.payer}. No request was made to try it.${money}`;
  });
  const criteria = project?.tasks.flatMap((task) => (task.done ? [] : task.criteria)) ?? [];
  if (agent || !found.ok || criteria.length === 0 || criteria.some(({ check }) => check)) return found;
  const message =
    "None, and no open criterion has a check, so each would be unverifiable; add checks, or choose a model.";
  return { subject: "model", ok: false, optional: true, message };
}

async function diagnoseSetup(project: Project): Promise<{ checks: Diagnosis[]; offer?: Offer }> {
  try {
    const { needs, offer } = await examineSetup(project);
    const checks = needs.map(
      ({ subject, message, isCertain }): Diagnosis => ({
        subject,
        message,
        ok: false,
        ...(!isCertain && { optional: true }),
      }),
    );
    const message = "Its files name no install, service, build or variable that a run would lack.";
    return { checks: checks.length > 0 ? checks : [{ subject: "project", ok: true, message }], offer };
  } catch (error) {
    return { checks: [{ subject: "config", ok: false, message: errorMessage(error) }] };
  }
}

async function diagnoseProject({ repository, tasks, problems }: Project): Promise<Diagnosis[]> {
  return [
    await attempt("tasks", async () => {
      if (problems[0]) throw new Error(`${problems[0].file}:${problems[0].line}: ${problems[0].message}`);
      if (tasks.length === 0)
        throw new Error('No task was found; write one with "taskverify new", or point to your backlog with --tasks.');
      return `${count(tasks.length, "task")}, ${tasks.filter(({ done }) => !done).length} open.`;
    }),
    await attempt("base", async () => {
      const { baseline, changes } = await captureWork(repository, await detectBase(repository));
      const hint = changes.length === 0 ? " To verify earlier commits, name a base with --base." : "";
      return `${baseline.label} (${baseline.commit.slice(0, 7)}), with ${count(changes.length, "changed file")}.${hint}`;
    }),
  ];
}

function diagnoseBrowser(root: string | undefined, named: string | undefined): Diagnosis {
  try {
    const browser = findBrowser(root, named || undefined);
    if (browser) return { subject: "browser", ok: true, message: `Pages open in ${browser.executable}.` };
    const message = `${NO_BROWSER.message} Until then, criteria about a page are unverifiable.`;
    return { subject: "browser", ok: false, optional: true, message };
  } catch (error) {
    return { subject: "browser", ok: false, message: errorMessage(error) };
  }
}

function attempt(subject: Diagnosis["subject"], look: () => Promise<string>): Promise<Diagnosis> {
  return look().then(
    (message) => ({ subject, ok: true, message }),
    (error: unknown) => ({ subject, ok: false, message: errorMessage(error) }),
  );
}
