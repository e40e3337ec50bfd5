import { readFile } from "node:fs/promises";
import type { Command } from "commander";
import { z } from "zod";
import { UserError } from "../domain/errors";
import { EXIT_CODES } from "../domain/report";
import { reportAsText } from "../reports/terminal";
import {
  answerComment,
  credentialsFromEnvironment,
  findKind,
  judgePullRequest,
  keyFromEnvironment,
  openPullRequest,
  writeOutputs,
} from "../workflow";
import { loadProject, readVerifyOptions, type VerifyFlags, withVerifyOptions } from "./options";
import { interruptSignal, paint, print, showProgress, tell } from "./terminal";

const Runner = z.object({
  GITHUB_EVENT_NAME: z.enum(["pull_request", "issue_comment"]),
  GITHUB_EVENT_PATH: z.string(),
  GITHUB_SERVER_URL: z.url(),
  GITHUB_REPOSITORY: z.string(),
  GITHUB_RUN_ID: z.string(),
  GITHUB_WORKFLOW_REF: z.string(),
  GITHUB_STEP_SUMMARY: z.string(),
  GITHUB_TRIGGERING_ACTOR: z.string(),
});
const Pushed = z.object({
  pull_request: z.object({
    number: z.number(),
    user: z.object({ login: z.string() }),
    head: z.object({ sha: z.string() }),
    base: z.object({ sha: z.string(), ref: z.string() }),
  }),
});
const Commented = z.object({
  issue: z.object({ number: z.number(), pull_request: z.unknown().optional() }),
  comment: z.object({ body: z.string(), user: z.object({ login: z.string() }) }),
});

export function addCiCommand(program: Command): void {
  const command = program
    .command("ci")
    .description("the step of action.yml: verify a pull request, apply its reviewers' decisions and comment on it")
    .option("--allow-author", "let the author of the pull request sign off, waive and accept")
    .option(
      "--carry <file>",
      "keep the verdicts here for the job's next attempt, and drafted criteria in <file>.draft",
    );
  withVerifyOptions(command).action(async (flags: VerifyFlags & { allowAuthor?: boolean; carry?: string }) => {
    const runner = Runner.safeParse(process.env).data;
    if (!runner) {
      const events = "pull_request or issue_comment";
      throw new UserError("misuse", `This runs in GitHub Actions, on ${events}; elsewhere use "verify" and "publish".`);
    }
    const event = JSON.parse(await readFile(runner.GITHUB_EVENT_PATH, "utf8"));
    const signal = interruptSignal();
    const tracker = { credentials: credentialsFromEnvironment(process.env), fetch, signal };
    const home = `${runner.GITHUB_SERVER_URL}/${runner.GITHUB_REPOSITORY}`;

    if (runner.GITHUB_EVENT_NAME === "issue_comment") {
      const { issue, comment } = Commented.parse(event);
      if (!issue.pull_request) return tell("This comment is on no pull request.");
      const workflowFile = /\/workflows\/([^@]+)@/.exec(runner.GITHUB_WORKFLOW_REF)?.[1] ?? "";
      const conversation = await openPullRequest(home, issue.number, tracker);
      return tell(await answerComment(conversation, { body: comment.body, by: comment.user.login }, workflowFile));
    }

    const { number, user, head, base } = Pushed.parse(event).pull_request;
    const secret = keyFromEnvironment(findKind(flags.verifier)).apiKey;
    const { outcome, text, notices } = await judgePullRequest(await loadProject(command), {
      conversation: await openPullRequest(home, number, tracker),
      tracker,
      commit: head.sha,
      base: base.sha,
      baseBranch: base.ref,
      barred: flags.allowAuthor ? undefined : user.login,
      url: `${home}/actions/runs/${runner.GITHUB_RUN_ID}`,
      carrier: flags.carry && secret ? { file: flags.carry, secret } : undefined,
      isRestartedByUs: runner.GITHUB_TRIGGERING_ACTOR.endsWith("[bot]"),
      connect: async () => ({
        ...(await readVerifyOptions(flags)),
        signal,
        emit: showProgress(),
        onReport: (report) => print(reportAsText(report, paint)),
      }),
    });
    await writeOutputs([{ path: runner.GITHUB_STEP_SUMMARY, content: text }]);
    for (const notice of notices) tell(notice);
    print(outcome);
    process.exitCode = EXIT_CODES[outcome];
  });
}
