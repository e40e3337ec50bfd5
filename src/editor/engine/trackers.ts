import { credentialsFromEnvironment, SOURCES, type TrackerAccess } from "../../workflow";

export type TrackerCredentials = TrackerAccess["credentials"];

/** A source as plain data, since the extension host loads none of their libraries. */
export type Tracker = Pick<(typeof SOURCES)[number], "name" | "label" | "credentials" | "signIn"> & {
  fromEnvironment: TrackerCredentials[string];
};

export function listTrackers(): Tracker[] {
  const environment = credentialsFromEnvironment(process.env);
  return SOURCES.map(({ name, label, credentials, signIn }) => ({
    name,
    label,
    credentials,
    signIn,
    fromEnvironment: environment[name],
  }));
}
