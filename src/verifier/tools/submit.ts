import { Submission } from "../../domain/submission";
import { defineTool, type Tool } from "../agent";
import type { Desk } from "../desk";

export function submitTool(desk: Desk): Tool {
  const description = "Gives your verdict on each criterion, with its evidence. What does not hold up is sent back.";
  const tool = defineTool("submit_verdicts", description, Submission, async (submission) => {
    const { text, refused } = desk.submit(submission);
    return { text, isError: refused };
  });
  return {
    ...tool,
    call(input) {
      if (!Submission.safeParse(input).success) desk.countEmptyReply();
      return tool.call(input);
    },
  };
}
