import type { Part } from "../../domain/evaluation";
import type { Axis } from "../../domain/rubric";
import type { Verdict } from "../../domain/submission";
import type { Task } from "../../domain/task";
import type { SubjectOptions } from "../agreement/agreement";
import type { Project } from "../project/project";

/** Work whose right verdicts are known. The labels stay in this process: `open` puts none where a verifier can look. */
export interface Case {
  name: string;
  labels: Label[];
  /** Whether each labelled check of the diff should fail. */
  checks: Record<string, "pass" | "fail">;
  /** Lends the case as a project to verify. Rejects with a UserError if it cannot be set up. */
  open<Result>(without: Part[], use: (subject: Subject) => Promise<Result>): Promise<Result>;
}

export interface Label {
  /** A criterion's id or an axis. */
  row: number | Axis;
  verdict: Verdict;
}

export interface Subject {
  project: Project;
  task: Task;
  options: SubjectOptions;
}
