#!/usr/bin/env node
// The program is built as modules that load on demand, so that a command pays only for the code that it uses.
import { pathToFileURL } from "node:url";
import { assetPath } from "../domain/assets";
import { errorMessage } from "../domain/errors";
import { tell } from "./terminal";

const ERROR = 2;

// Node would exit 1 for a crash and 0 for a promise that never settles, and both of those are verdicts.
let hasFinished = false;
process.on("exit", () => {
  if (!hasFinished) process.exitCode = ERROR;
});
process.on("uncaughtException", (error) => {
  tell(`taskverify: ${errorMessage(error)}`);
  process.exit(ERROR);
});
// A reader that stops early, as `head` does, changes no verdict.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

void import(pathToFileURL(assetPath("cli", "program.mjs")).href).then(async ({ run }: typeof import("./program")) => {
  await run();
  hasFinished = true;
});
