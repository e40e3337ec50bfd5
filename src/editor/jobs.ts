import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../domain/errors";
import type { LoopEvent } from "../domain/loop";
import { oneLine } from "../domain/text";
import { type Progress, type TaskRef, taskRefId, withEvent } from "./rows/state";

export const TASKS_VIEW = "taskverify.tasks";

interface Running {
  ref: TaskRef;
  progress: Progress;
  isCancelled: boolean;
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
    const job = { ref, progress: { verifies: false, activity: t("Preparing"), rows: [], only }, isCancelled: false };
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

  report(id: string, event: LoopEvent): void {
    const job = this.running.get(id);
    if (!job) return;
    if ("text" in event) this.log.info(oneLine(`${job.ref.key}: ${event.text}`));
    if (event.type === "payer") this.log.info(oneLine(`${job.ref.key}: ${event.model}, paid for by ${event.payer}`));
    job.progress = withEvent(job.progress, event);
    this.changed.fire();
  }
}
