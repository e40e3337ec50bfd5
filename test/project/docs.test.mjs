import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const manual = readdirSync("docs", { recursive: true }).filter((name) => name.endsWith(".md"));
const pages = ["README.md", ...manual.map((name) => join("docs", name))];
const proseOf = (page) => readFileSync(page, "utf8").replace(/^```.*?^```/gms, "");

function anchorsOf(page) {
  const headings = [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) => heading.trim().toLowerCase());
  return headings.map((heading) => heading.replace(/[^\p{L}\d _-]/gu, "").replaceAll(" ", "-"));
}

test.each(pages)("every link in %s leads somewhere", (page) => {
  const links = proseOf(page)
    .replace(/`[^`\n]*`/g, "")
    .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g);
  const broken = [...links].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
