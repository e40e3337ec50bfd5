import { Axis, type NamedRubric } from "../../domain/rubric";
import { bullets, section } from "./data";

/** Thresholds are left out, so that the judge scores the work and does not aim at the bar. */
export function describeRubric(rubric: NamedRubric): string {
  const examples = rubric.examples.map(({ work, scores, why }) => {
    const marks = Axis.options.map((axis) => `${axis} ${scores[axis]}`).join(", ");
    return `${work}\nScores: ${marks}. ${why}`;
  });
  return section(
    `Rubric: ${rubric.name}`,
    "Besides the criteria, score the work on these four axes in `rubric`, from 1 (poor) through 3 (competent) to 5 (excellent). Score each axis by itself. Each score needs a note and evidence, cited as for a verdict; for a score under 5, say what would raise it.",
    rubric.description,
    bullets(Axis.options.map((axis) => `${axis}: ${rubric.axes[axis]}`)),
    rubric.deductions.length > 0 && `Deduct for these habits, which are also your own:\n${bullets(rubric.deductions)}`,
    examples.length > 0 && `Keep to the scale of these scored examples:\n${bullets(examples)}`,
  );
}
