import { setTimeout as sleep } from "node:timers/promises";
import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../domain/errors";
import type { PayerEvent } from "../domain/events";
import type { LoopEvent } from "../domain/loop";
import { oneLine } from "../domain/text";
import { inOwnLanguage } from "./rows/core-messages";
import { type Progress, type TaskRef, taskRefId, withEvent } from "./rows/state";
import { inert } from "./ui";

export const TASKS_VIEW = "taskverify.tasks";
/** The editor gathers changes to the status bar and to notifications for up to this long. */
const GATHERING_MS = 150;
const LONGEST_REVEAL_MS = 10_000;

interface Running {
  ref: TaskRef;
  progress: Progress;
  isCancelled: boolean;
  payerMessage?: vscode.Disposable;
}

/** The work that is under way: at most one piece for each task, so a second click cannot spend twice. */
export class Jobs implements vscode.Disposable {
  private readonly running = new Map<string, Running>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly abort: (job: string) => void,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  dispose(): void {
    this.changed.dispose();
  }

  all(): { ref: TaskRef; progress: Progress }[] {
    return [...this.running.values()];
  }

  progressOf(ref: TaskRef): Progress | undefined {
    return this.all().find((job) => taskRefId(job.ref) === taskRefId(ref))?.progress;
  }

  /** `work` calls `begin` for the job's id as it hands over to the engine, which throws if it was cancelled by then. */
  async run<Result>(ref: TaskRef, work: (begin: () => string) => Promise<Result>, only?: number[]): Promise<Result> {
    if (this.progressOf(ref))
      throw new UserError("busy", t("Task Verifier is still at work on this; wait, or cancel it."));
    const id = crypto.randomUUID();
    const job: Running = {
      ref,
      progress: { verifies: false, activity: t("Preparing"), rows: [], only },
      isCancelled: false,
    };
    const begin = (): string => {
      if (job.isCancelled) throw new vscode.CancellationError();
      return id;
    };
    this.running.set(id, job);
    this.changed.fire();
    try {
      return await vscode.window.withProgress({ location: { viewId: TASKS_VIEW } }, () => work(begin));
    } catch (error) {
      throw job.isCancelled ? new vscode.CancellationError() : error;
    } finally {
      job.payerMessage?.dispose();
      this.running.delete(id);
      this.changed.fire();
    }
  }

  /** Cancels one task's work, or all. */
  cancel(ref?: TaskRef): void {
    for (const [id, job] of this.running) {
      if (ref && taskRefId(ref) !== taskRefId(job.ref)) continue;
      job.isCancelled = true;
      this.abort(id);
      this.report(id, { type: "activity", text: t("Cancelling") });
    }
  }

  /** Resolves once the payer is drawn: under the task, and in the status bar, since that row may be out of sight. */
  async showPayer(id: string, event: PayerEvent, reveal: (ref: TaskRef) => Promise<void>): Promise<void> {
    const job = this.running.get(id);
    if (!job) return;
    this.log.info(oneLine(`${job.ref.key}: ${event.model}, paid for by ${event.payer}`));
    this.report(id, event);
    const words = inert(t("Paid by {0}", inOwnLanguage(event.payer, event.phrase)), 120);
    job.payerMessage?.dispose();
    job.payerMessage = vscode.window.setStatusBarMessage(`$(credit-card) ${words}`);
    const revealed = job.ref.key && reveal(job.ref).catch((error: Error) => this.log.warn(error.message));
    await Promise.all([sleep(GATHERING_MS), Promise.race([revealed, sleep(LONGEST_REVEAL_MS)])]);
    // The window takes messages in order, so its answer to this one shows that it has had the others.
    await vscode.commands.executeCommand("noop");
  }

  report(id: string, event: LoopEvent): void {
    const job = this.running.get(id);
    if (!job) return;
    if ("text" in event) this.log.info(oneLine(`${job.ref.key}: ${event.text}`));
    job.progress = withEvent(job.progress, event);
    this.changed.fire();
  }
}
