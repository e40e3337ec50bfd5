import { Submission } from "../../domain/submission";
import { defineTool, type Tool } from "../agent";
import type { VerdictCollector } from "../verdicts";

export function submitTool(collector: VerdictCollector): Tool {
  const description = "Gives your verdict on each criterion, with its evidence. What does not hold up is sent back.";
  const tool = defineTool("submit_verdicts", description, Submission, async (submission) => {
    const { text, refused } = collector.submit(submission);
    return { text, isError: refused };
  });
  return {
    ...tool,
    call(input) {
      if (!Submission.safeParse(input).success) collector.countEmptyReply();
      return tool.call(input);
    },
  };
}
