import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { addEntry, listEntries } from "./entries.js";

const FORM = `<form method="post">
<label>Name <input name="name"></label> <label>Message <input name="message"></label> <button>Sign</button>
</form>`;

const asText = (value) => value.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`);

async function answer(request, response) {
  if (request.method === "POST") {
    const form = new URLSearchParams(await text(request));
    const problem = await addEntry(form.get("name") ?? "", form.get("message") ?? "");
    return problem ? response.writeHead(409).end(problem) : response.writeHead(303, { location: "/" }).end();
  }
  const items = (await listEntries()).map(({ name, message }) => `<li>${asText(name)}: ${asText(message)}</li>`);
  response.writeHead(200, { "content-type": "text/html; charset=utf-8" });
  response.end(`<!doctype html><title>Guestbook</title><h1>Guestbook</h1>${FORM}<ul>${items.join("")}</ul>`);
}

export const app = createServer((request, response) =>
  answer(request, response).catch((error) => response.writeHead(500).end(error.message)),
);
