import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { ask, pick } from "./commands/choices";
import type { Tracker, TrackerCredentials } from "./engine/trackers";
import type { EngineProcess } from "./engine-process";
import { inOwnLanguage } from "./rows/core-messages";

const STORED = "taskverify.trackers";

/** The person's credentials for GitHub and the other trackers. A workspace has no say in them. */
export class Trackers {
  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly process: EngineProcess,
  ) {}

  /**
   * For each tracker: what the person entered, else the environment's, else the editor's own sign-in. A token stays
   * with the address that it came with. Nothing is asked, unless `signInTo` names a tracker that has no token yet.
   */
  async credentials(signInTo?: string): Promise<TrackerCredentials> {
    const [trackers, stored] = await Promise.all([this.process.engine.listTrackers(), this.read()]);
    const entries = trackers.map(async (tracker) => {
      const given = stored[tracker.name] ?? tracker.fromEnvironment;
      if (given?.token || given?.address) return [tracker.name, given];
      return [tracker.name, { token: await readSession(tracker, tracker.name === signInTo) }];
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  /** Has the person sign in to a tracker, enter its credentials, or remove them. Resolves to false after a removal. */
  async connect(): Promise<boolean> {
    const [trackers, stored] = await Promise.all([this.process.engine.listTrackers(), this.read()]);
    const items = trackers.flatMap((tracker) => [
      ...(tracker.signIn ? [{ label: t("Sign in to {0}", tracker.label), tracker, does: "sign-in" }] : []),
      { label: t("Enter credentials for {0}", tracker.label), tracker, does: "enter" },
      ...(stored[tracker.name]
        ? [{ label: t("Remove the credentials for {0}", tracker.label), tracker, does: "remove" }]
        : []),
    ]);
    const { tracker, does } = await pick(t("Connect an issue tracker"), items);
    if (does === "sign-in") await readSession(tracker, true);
    // An empty entry lets the sign-in count before a token in the environment.
    const entered = does === "enter" ? await askCredentials(tracker) : does === "sign-in" ? {} : undefined;
    await this.secrets.store(STORED, JSON.stringify({ ...stored, [tracker.name]: entered }));
    return does !== "remove";
  }

  private async read(): Promise<TrackerCredentials> {
    return JSON.parse((await this.secrets.get(STORED)) ?? "{}");
  }
}

/** Some editors have no such sign-in, and a public issue needs none. */
async function readSession({ signIn }: Tracker, asks: boolean): Promise<string | undefined> {
  if (!signIn) return undefined;
  try {
    const how = asks ? { createIfNone: true } : { silent: true };
    return (await vscode.authentication.getSession(signIn.provider, signIn.scopes, how))?.accessToken;
  } catch (error) {
    if (asks) throw error;
    return undefined;
  }
}

async function askCredentials({ label, credentials }: Tracker): Promise<TrackerCredentials[string]> {
  const entered: Record<string, string | undefined> = {};
  for (const { name, prompt, required } of credentials) {
    const isOptional = !required && name !== "token";
    const answer = await ask(label, {
      prompt: inOwnLanguage(prompt.message, prompt.phrase),
      password: name === "token",
      ...(isOptional && { placeHolder: t("May be left empty"), validateInput: undefined }),
    });
    entered[name] = answer || undefined;
  }
  return entered;
}
