import type { Assignment } from "./agent";

/** What was said to the verifier and by it, kept with the run for people who want to know why. */
export type TranscriptEntry =
  { role: "system" | "user" | "verifier"; text: string } | { role: "tool"; name: string; input: unknown; text: string };

/** The same assignment, with all that passes through it added to `transcript`. */
export function withTranscript(assignment: Assignment, transcript: TranscriptEntry[]): Assignment {
  const isFirst = transcript.length === 0;
  if (isFirst) transcript.push({ role: "system", text: assignment.system });
  for (const text of assignment.opening.slice(isFirst ? 0 : -1)) transcript.push({ role: "user", text });
  return {
    ...assignment,
    onText: (text) => void transcript.push({ role: "verifier", text }),
    tools: assignment.tools.map((tool) => ({
      ...tool,
      async call(input) {
        const reply = await tool.call(input);
        transcript.push({ role: "tool", name: tool.name, input, text: reply.text });
        return reply;
      },
    })),
  };
}
