import { z } from "zod";
import { Action, type Observation } from "../../browser/actions";
import { APP_LOG } from "../../browser/app";
import { INSTALL_HINT, NO_BROWSER } from "../../browser/find";
import { BrowserBroke, type Remote } from "../../browser/remote";
import { perform, prepareServer, Refusal, type Stage, withPlaces } from "../../browser/stage";
import { sharesPorts } from "../../domain/execution";
import type { BrowserEntry, CommandEntry } from "../../domain/ledger";
import { type Message, say } from "../../domain/message";
import { isTestPath } from "../../domain/paths";
import type { Claim } from "../../domain/submission";
import { listSome, oneLine, plainText } from "../../domain/text";
import { defineTool, errorReply, type Tool, type ToolReply } from "../agent";
import { asData, bullets, section } from "../prompt/data";
import type { ToolContext } from ".";
import description from "./browser.md";
import { showImage } from "./images";
import { describeRun } from "./run-command";

const UNVERIFIABLE = "A criterion that can be checked only in a browser is unverifiable; give this reason in its note.";

const IN_BRIEF =
  "Operates a real browser in the sandbox, as a user would. Use it for any criterion about what a page shows or does, and to see an SVG or HTML file drawn. Begin with open {url}; the first reply explains every action.";
const PAGE = /\.(html?|css|scss|[jt]sx|vue|svelte|astro|erb|ejs|hbs|twig|cshtml)$/i;

/** Whether the project seems to have pages. A wrong guess takes nothing away: it only delays the browser's manual. */
export async function expectsPages({ config, work }: ToolContext): Promise<boolean> {
  const isPage = (path: string): boolean => PAGE.test(path) && !isTestPath(path) && !/(^|\/)docs?\//.test(path);
  return config.app !== undefined || (await work.files.list()).some(isPage);
}

/**
 * A model's tools cannot change once it has begun, so the browser is offered whether or not the task seems to need it.
 * Without `hasPages` its manual comes with the first reply.
 */
export function browserTool(context: ToolContext, hasPages: boolean): Tool {
  const tool = operatingTool(context);
  if (hasPages || !context.browser) return tool;
  const fields = Object.entries(Action.shape);
  const notes = fields.flatMap(([name, { description }]) => (description ? [`${name}: ${description}`] : []));
  let manual = `\n\n${section("How to use the browser", tool.description, bullets(notes))}`;
  return {
    ...tool,
    description: IN_BRIEF,
    isTerse: true,
    async call(input) {
      const addition = manual;
      manual = "";
      const reply = await tool.call(input);
      return { ...reply, text: reply.text + addition };
    },
  };
}

function operatingTool(context: ToolContext): Tool {
  const { browser, emit } = context;
  const told = new Set<string>();
  const unavailable = ({ message: reason, phrase }: Message): ToolReply => {
    if (!told.has(reason)) emit({ type: "notice", text: reason, phrase });
    told.add(reason);
    return errorReply(`${reason} ${UNVERIFIABLE}`);
  };
  if (!browser) {
    const absence = `${NO_BROWSER.message} ${UNVERIFIABLE}`;
    return defineTool("browser", absence, z.looseObject({}), async () => unavailable(NO_BROWSER));
  }

  const trail: string[] = [];
  // Other agents may send calls at once, and there is one page.
  let queue: Promise<unknown> = Promise.resolve();
  return defineTool("browser", description.trim(), Action, (action) => {
    const reply = queue
      .then(() => use(action, browser, trail, context))
      .catch((error: unknown) => {
        if (error instanceof Refusal) return errorReply(error);
        if (!(error instanceof BrowserBroke)) throw error;
        if (error.wasEnded) return errorReply(`${error.message} Open the page again.`);
        return unavailable(say("{0} {1}", error.message, INSTALL_HINT));
      });
    queue = reply.catch(() => {});
    return reply;
  });
}

/** A model may leave the fix out of its note, and the note is all that a person reads. */
export function addInstallHint(claims: Claim[]): void {
  for (const claim of claims) {
    const note = claim.note ?? "";
    if (
      claim.verdict === "unverifiable" &&
      /browser|chrom|ブラウザ/i.test(note) &&
      !note.includes("TASKVERIFY_BROWSER")
    )
      claim.note = `${note} ${NO_BROWSER.message}`;
  }
}

async function use(given: Action, browser: Remote, trail: string[], context: ToolContext): Promise<ToolReply> {
  const subject = given.url ?? given.target ?? given.key ?? given.name ?? "";
  context.emit({ type: "activity", text: oneLine(`Browser: ${given.action} ${subject}`, 90) });
  if (given.on === "base" && context.baseBrowser) return useOnBase(given, context.baseBrowser, context);
  const stage: Stage = { ...context, on: "branch" };
  const action = await withPlaces(given, stage);
  await launch(action, stage, context);
  const { touched, reach, anchors = {}, ...observation } = await perform(action, () => browser("act", action), stage);

  const step = portable(observation.step, context);
  const problem =
    touched.length > 0
      ? `Meanwhile a process changed the work (${listSome(touched)}), so all processes were ended and the sandbox was rebuilt clean. Have the app keep its data in $SCRATCH.`
      : observation.problem;
  const entry: BrowserEntry = { kind: "browser", step, observed: "", failed: problem !== undefined, reach };
  context.ledger.push(entry);
  if (problem === undefined) {
    extend(trail, action, { ...observation, step });
    context.trials.pageSteps.set(entry, { action: given, anchors });
  }
  entry.trail = problem === undefined ? [...trail] : [...trail, step];

  const { image, observed } = observation;
  const shown =
    image && problem === undefined
      ? showImage(given.name ?? "", { ...image, bytes: Buffer.from(image.data, "base64") }, [...trail], context)
      : undefined;
  const text = [
    problem === undefined ? `Done: ${step}` : `Failed: ${step}\n${asData("problem", problem)}`,
    observed && asData("page", observed),
    shown?.text,
    Object.keys(reach?.ran ?? {}).length > 0 && context.describeUnrun(),
  ];
  return {
    text: text.filter(Boolean).join("\n"),
    isError: entry.failed || shown?.isError,
    images: shown?.images,
    onDelivered(withImages) {
      entry.observed = [problem, observed].filter(Boolean).join("\n");
      shown?.onDelivered?.(withImages);
    },
  };
}

async function launch(action: Action, stage: Stage, { ledger, emit }: ToolContext): Promise<void> {
  const launched = await prepareServer(action, stage, ({ start }) =>
    emit({ type: "activity", text: `Starting the app: ${oneLine(start, 80)}` }),
  );
  if (!launched) return;
  const { app, isReady, execution } = launched;
  const entry: CommandEntry = {
    kind: "command",
    command: app.start,
    on: "branch",
    by: "pinned",
    expectExit: 0,
    background: true,
    ...execution,
  };
  const step = ledger.push(entry) - 1;
  if (isReady) return;
  throw new Refusal(
    `The app was started with \`${app.start}\`, but ${app.ready_url} did not become ready. Its output goes to ${APP_LOG}.\n${describeRun(ledger, { step, entry }, 6000)}`,
  );
}

/** What the base shows enters no ledger, so that nothing can cite it for the work. */
async function useOnBase(given: Action, browser: Remote, context: ToolContext): Promise<ToolReply> {
  const stage: Stage = { ...context, on: "base" };
  if (given.action === "screenshot") throw new Refusal("The base is not photographed; take a snapshot, or inspect.");
  if (given.action === "open") await context.trials.build();
  const action = await withPlaces(given, stage);
  // On a shared port the base's app would go on to answer for the branch's.
  const config = sharesPorts(stage.sandbox.isolation, stage.network)
    ? { ...stage.config, app: undefined }
    : stage.config;
  const launched = await prepareServer(action, { ...stage, config });
  if (launched && !launched.isReady) throw new Refusal("The app did not become ready on the base.");
  const { step, problem, observed } = await perform(action, () => browser("act", action), stage);
  const text = [
    problem === undefined ? `Done on the base: ${step}` : `Failed on the base: ${step}\n${asData("problem", problem)}`,
    observed && asData("page on the base", observed),
  ];
  return { text: text.filter(Boolean).join("\n"), isError: problem !== undefined };
}

/** Keeps the steps that a person needs to see the same page. Looking is no step, and the window's size outlasts a page. */
function extend(trail: string[], { action, fresh }: Action, { step, startsAnew }: Observation): void {
  if (startsAnew) {
    const sizes = fresh ? [] : trail.filter((each) => each.startsWith("set the window"));
    trail.splice(0, trail.length, ...sizes);
  }
  if (!["snapshot", "inspect", "screenshot"].includes(action)) trail.push(step);
}

/** The sandbox's paths mean nothing to a reader. Spaces stay, since they may be what was typed. */
function portable(step: string, { sandbox }: ToolContext): string {
  const forward = (path: string): string => path.replaceAll("\\", "/").replace(/^\/?/, "/");
  const within = (folder: string): string[] => [`file://${encodeURI(forward(folder))}/`, `${folder}/`, `${folder}\\`];
  const inScratch = within(sandbox.scratch).reduce((text, prefix) => text.replace(prefix, () => "$SCRATCH/"), step);
  const relative = within(sandbox.directory).reduce((text, prefix) => text.replace(` ${prefix}`, " "), inScratch);
  return plainText(relative).replace(/[\t\n]/g, " ");
}
