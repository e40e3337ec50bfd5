import { parseRemote } from "../../src/git/remotes";
import { credentialsFromEnvironment, resolveReference } from "../../src/sources";
import { loopbackFetch } from "../support/tracker.mjs";

export function accessTo(env, remotes = { origin: "git@github.com:acme/app.git" }) {
  return {
    credentials: credentialsFromEnvironment(env),
    remotes: Object.entries(remotes).map(([name, url]) => parseRemote(name, url)),
    fetch: loopbackFetch,
  };
}

export const read = async (reference, { env }, remotes) => resolveReference(reference, accessTo(env, remotes)).read();
