import { readdirSync, readFileSync } from "node:fs";
import { database } from "./database.js";

for (const name of readdirSync("migrations").sort()) await database.query(readFileSync(`migrations/${name}`, "utf8"));
await database.end();
