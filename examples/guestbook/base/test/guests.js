import { once } from "node:events";
import { after } from "node:test";
import { app } from "../src/app.js";
import { database } from "../src/database.js";

await database.query("TRUNCATE entries");
await once(app.listen(0, "127.0.0.1").unref(), "listening");
after(() => database.end());

const url = `http://127.0.0.1:${app.address().port}/`;

export const sign = (name, message) => fetch(url, { method: "POST", body: new URLSearchParams({ name, message }) });
export const readPage = async () => (await fetch(url)).text();
