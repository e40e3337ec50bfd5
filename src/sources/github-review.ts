// What is said and done on a pull request: its comments, who may decide, and its job in GitHub Actions.
import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { UserError } from "../domain/errors";
import { advise, say } from "../domain/message";
import { connectGitHub, type GitHubClient, type PullRequest, readPullRequest } from "./github";
import { type Access, SourceError } from "./source";

const Comment = z.object({
  id: z.number(),
  html_url: z.string(),
  body: z.string().default(""),
  /** Null once the account is deleted. */
  user: z.object({ login: z.string(), type: z.string() }).nullable(),
  created_at: z.string(),
  updated_at: z.string(),
  performed_via_github_app: z.unknown().optional(),
});
export type Comment = z.infer<typeof Comment>;

const Runs = z.object({
  workflow_runs: z.object({ id: z.number(), status: z.string().nullable(), conclusion: z.string().nullable() }).array(),
});

const ACTIONS_LOGIN = "github-actions[bot]";
const MOST_POLLS = 360;

export class Conversation {
  private readonly client: GitHubClient;
  private readonly path: string;

  constructor(
    readonly pull: PullRequest,
    readonly access: Access,
  ) {
    this.client = connectGitHub(access, pull.host, `${pull.owner}/${pull.repo}#${pull.number}`);
    this.path = `/repos/${pull.owner}/${pull.repo}`;
  }

  readAgain(): Promise<PullRequest> {
    return readPullRequest(this.pull, this.pull.number, this.access);
  }

  /** Oldest first. */
  listComments(): Promise<Comment[]> {
    return this.client.list(`${this.path}/issues/${this.pull.number}/comments`, Comment);
  }

  /** Undefined for the token of an app, which GitHub does not let ask. That of GitHub Actions is one. */
  async readLogin(): Promise<string | undefined> {
    const { connection } = this.client;
    if (!connection.hasToken) {
      const text = advise("Publishing needs a token; set GITHUB_TOKEN.", "Publishing needs you to sign in to GitHub.");
      throw new SourceError("no-token", text, "github");
    }
    return (await this.ask("GET /user", z.object({ login: z.string() })).catch(ifStatus(403)))?.login;
  }

  /**
   * Leaves `login` with one comment that begins with `marker`, and gives its address. Someone else's is never touched,
   * whatever it holds.
   */
  async keepComment(marker: string, text: string, login = ACTIONS_LOGIN): Promise<string> {
    const marked = (await this.listComments()).filter((comment) => comment.body.startsWith(marker));
    const own = marked.find(({ user }) => user?.login === login);
    const body = `${marker}\n${text}`;
    const route = own
      ? `PATCH ${this.path}/issues/comments/${own.id}`
      : `POST ${this.path}/issues/${this.pull.number}/comments`;
    const kept = own?.body === body ? own : await this.ask(route, Comment, { body }).catch(this.explainRefusal);
    // Two runs may each have made one, and an app learns its name only by commenting.
    for (const { id, user } of marked) {
      if (id !== kept.id && user && user.login === kept.user?.login)
        await this.client.request(`DELETE ${this.path}/issues/comments/${id}`).catch(ifStatus(404));
    }
    return kept.html_url;
  }

  /** GitHub counts a maintainer as "write", and triage as "read". False too if it will not tell this token. */
  async canWrite(login: string): Promise<boolean> {
    const route = `GET ${this.path}/collaborators/${encodeURIComponent(login)}/permission`;
    const reply = await this.ask(route, z.object({ permission: z.string() })).catch(ifStatus(403, 404));
    return reply?.permission === "write" || reply?.permission === "admin";
  }

  /** Starts the failed jobs of a workflow's latest run on the pushed commit again, once it has ended. False if none failed. */
  async rerun(workflowFile: string, pollMs = 10_000): Promise<boolean> {
    const route = `GET ${this.path}/actions/workflows/${encodeURIComponent(workflowFile)}/runs`;
    for (let polls = 0; polls < MOST_POLLS; polls++) {
      const [run] = (await this.ask(route, Runs, { event: "pull_request", head_sha: this.pull.headCommit }))
        .workflow_runs;
      if (!run || run.conclusion === "success") return false;
      if (run.status === "completed") {
        await this.client.request(`POST ${this.path}/actions/runs/${run.id}/rerun-failed-jobs`, { data: {} });
        return true;
      }
      await setTimeout(pollMs, undefined, { signal: this.access.signal });
    }
    throw new UserError("busy", "The pull request's run has not ended; start it again by hand once it has.");
  }

  private async ask<Reply>(route: string, shape: z.ZodType<Reply>, parameters = {}): Promise<Reply> {
    return this.client.connection.parse((await this.client.request(route, parameters)).data, shape);
  }

  private readonly explainRefusal = (error: unknown): never => {
    ifStatus(403, 404)(error);
    const text = say(
      "This token may not comment on {0}: it is read-only, or the conversation is locked; give it write access to pull requests.",
      this.pull.url,
    );
    throw new UserError("misuse", text);
  };
}

function ifStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof SourceError && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  };
}
