import { database } from "./database.js";

/** Resolves to the reason for a refusal, if there is one. */
export async function addEntry(name, message) {
  if (!name.trim()) return "Give your name.";
  await database.query("INSERT INTO entries (name, message) VALUES ($1, $2)", [name, message]);
}

export async function listEntries() {
  return (await database.query("SELECT name, message FROM entries ORDER BY id")).rows;
}
