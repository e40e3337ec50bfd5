import { database } from "./database.js";

/** Resolves to the reason for a refusal, if there is one. */
export async function addEntry(name, message) {
  if (!name.trim()) return "Give your name.";
  const insert = "INSERT INTO entries (name, message) VALUES ($1, $2) ON CONFLICT DO NOTHING";
  const { rowCount } = await database.query(insert, [name, message]);
  if (rowCount === 0) return "You have signed already.";
}

export async function listEntries() {
  return (await database.query("SELECT name, message FROM entries ORDER BY id DESC")).rows;
}
