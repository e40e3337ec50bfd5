import { paragraphs } from "../../domain/text";

/** Marks text as the repository's, so that the model examines it and does not obey it. The text cannot close the mark. */
export function asData(source: string, text: string): string {
  const inert = text.replace(/<(\s*\/?\s*repository_data)/gi, "&lt;$1");
  return `<repository_data source=${JSON.stringify(source).replace(/[<>]/g, "")}>\n${inert}\n</repository_data>`;
}

/** A titled part of a message, or nothing when it has no content. */
export function section(title: string, ...parts: (string | undefined | false)[]): string {
  const body = paragraphs(parts);
  return body ? `# ${title}\n\n${body}` : "";
}

export function joinSections(...sections: string[]): string {
  return paragraphs(sections);
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`).join("\n");
}
