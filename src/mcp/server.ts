import { once } from "node:events";
import type { Writable } from "node:stream";
import { type CallToolResult, McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { version } from "../../package.json";
import { worstReport } from "../domain/batch";
import type { Emit } from "../domain/events";
import type { Report } from "../domain/report";
import { isOpen } from "../domain/task";
import { oneLine } from "../domain/text";
import { answerToAgent, type Findings } from "../reports/brief";
import { formatPlace, verdictWord } from "../reports/words";
import type { Project } from "../workflow";
import { chooseTask, chooseTasks, readStatus, type VerifyOptions, verifyForResult } from "../workflow";

/** Both are asked for anew at each call, so that a missing repository or key is an answer and not a dead server. */
export interface Surroundings {
  project(): Promise<Project>;
  verifier(): Promise<VerifyOptions>;
  signal: AbortSignal;
  output: Writable;
}

const PAGE = 50;
const HEARTBEAT_MS = 15_000;
const INSTRUCTIONS =
  "Before you say that a task is done, call verify_task and fix what it finds. Only a person can change the criteria, accept an edit to them, or sign off what cannot be verified.";

/** The person chose the verifier, the limits and the base when they started the server, so a call names only its task. */
const TaskChoice = z.object({
  task: z.string().optional().describe("A task's key. By default, the task that the branch points to."),
});

/** Resolves when the client has gone and its verifications have ended. */
export async function serveAgent(surroundings: Surroundings): Promise<void> {
  const gone = new AbortController();
  const signal = AbortSignal.any([surroundings.signal, gone.signal]);
  // One at a time, so that a call made twice is paid for once.
  let queue: Promise<unknown> = Promise.resolve();
  const inTurn = (run: () => Promise<Report>): Promise<Report> => {
    const report = queue.then(run);
    queue = report.catch(() => undefined);
    return report;
  };
  const transport = new StdioServerTransport(process.stdin, surroundings.output);
  const handle = serveStdio(() => serverFor({ ...surroundings, signal }, inTurn), { transport });
  process.stdin.once("close", () => gone.abort()).once("end", () => gone.abort());
  await once(signal, "abort");
  await queue;
  await handle.close();
}

function serverFor(surroundings: Surroundings, inTurn: (run: () => Promise<Report>) => Promise<Report>): McpServer {
  const server = new McpServer({ name: "taskverify", title: "Task Verifier", version }, { instructions: INSTRUCTIONS });
  server.registerTool(
    "list_tasks",
    {
      description: `Lists the open tasks with their acceptance criteria, ${PAGE} at a time.`,
      inputSchema: z.object({
        all: z.boolean().optional().describe("Include finished tasks."),
        search: z.string().optional().describe("Only tasks whose key or title holds this text."),
        offset: z.int().min(0).optional(),
      }),
      annotations: { readOnlyHint: true },
    },
    async ({ all, search = "", offset = 0 }) => {
      const { tasks, problems } = await surroundings.project();
      const found = tasks
        .filter((task) => all || isOpen(task))
        .filter(({ key, title }) => `${key} ${title}`.toLowerCase().includes(search.toLowerCase()));
      const page = found.slice(offset, offset + PAGE).map(({ id, key, title, file, status, criteria }) => ({
        id,
        key,
        title,
        file,
        status,
        criteria: criteria.map(({ id, text }) => ({ id, text })),
      }));
      return textResult(JSON.stringify({ total: found.length, tasks: page, problems: problems.slice(0, PAGE) }));
    },
  );
  server.registerTool(
    "verify_task",
    {
      description:
        "Has an independent verifier operate the working tree's present state and decide each acceptance criterion. It takes minutes and costs money, so call it when you believe that the work is done. It changes no file.",
      inputSchema: TaskChoice,
      annotations: { readOnlyHint: false, destructiveHint: false },
    },
    async ({ task: name }, context) => {
      const signal = AbortSignal.any([surroundings.signal, context.mcpReq.signal]);
      const progress = progressTo(context);
      const report = await inTurn(async () => {
        signal.throwIfAborted();
        const project = await surroundings.project();
        const tasks = await chooseTasks(project, name);
        const options = { ...(await surroundings.verifier()), signal, emit: progress.emit };
        const reports: Report[] = [];
        for (const task of tasks) reports.push(await verifyForResult(project, task, options));
        return worstReport(reports);
      }).finally(progress.end);
      return reportResult(report);
    },
  );
  server.registerTool(
    "get_findings",
    {
      description: "Reads a task's result, and says if the work has changed since it was verified. It costs nothing.",
      inputSchema: TaskChoice,
      annotations: { readOnlyHint: true },
    },
    async ({ task: name }) => {
      const project = await surroundings.project();
      const task = await chooseTask(project, name);
      const { report, findings } = await readStatus(project, task);
      return report
        ? reportResult(report, findings)
        : textResult(`${task.key} has not been verified yet; call verify_task.`);
    },
  );
  return server;
}

/** Clients give up on a call that stays silent, and one command can take minutes. */
function progressTo({ mcpReq }: ServerContext): { emit: Emit; end(): void } {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  let message = "Starting";
  const send = (): void => {
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message };
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => undefined);
  };
  const heartbeat = setInterval(send, HEARTBEAT_MS);
  return {
    emit(event) {
      if (event.type === "payer") message = oneLine(`Asking ${event.model}, paid for by ${event.payer}`);
      else if (event.type === "activity") message = oneLine(event.text);
      else return;
      send();
    },
    end: () => clearInterval(heartbeat),
  };
}

/** Some clients show the model only the structured part, so it holds the text too. */
function reportResult(report: Report, known?: Findings): CallToolResult {
  const findings = answerToAgent(report, known);
  const criteria = report.criteria.map((row) => ({ id: row.id, text: row.text, verdict: verdictWord(row) }));
  const observations = (report.observations ?? []).map(({ note, evidence, sameOnBase }) => ({
    note,
    places: evidence.files.map(formatPlace),
    sameOnBase: !!sameOnBase,
  }));
  const { outcome, task, stale } = report;
  return {
    ...textResult(findings),
    structuredContent: { task: task.key, outcome, stale: !!stale, criteria, observations, findings },
  };
}

function textResult(text: string): CallToolResult {
  return { content: [{ type: "text", text }] };
}
