import type { Config } from "../../domain/config";
import { portVariable, SERVICE_KINDS } from "../../domain/services";
import { listSome } from "../../domain/text";
import type { Sandbox } from "../../sandbox/types";

const MOST_VARIABLES = 80;

/** Sentences on the services that run beside the verifier's commands, and on the variables that those get. */
export function describeServices({ services }: Config, { missingServices, variables }: Sandbox): string[] {
  const running = services.flatMap((service) => {
    const kind = SERVICE_KINDS.find(({ name }) => name === service);
    const name = kind?.title ?? (typeof service === "string" ? service : service.name);
    if (missingServices.some((missing) => missing.name === name)) return [];
    return kind
      ? `${name} is running at $${kind.name.toUpperCase()}_URL.`
      : `The service "${name}" is running. If its start command uses $SERVICE_PORT, that is $${portVariable({ name })}.`;
  });
  return [
    running.length > 0
      ? `${running.join(" ")} Each was empty before any setup and pinned commands, and its data is yours to change. The base has its own, and a rebuild starts them anew. Start no other, and take addresses only from the variables: any other could be a person's own server.`
      : "",
    // A server's log is the project's text, so only the name is given here.
    ...missingServices.map(({ name, isSlip }) =>
      isSlip
        ? `The service "${name}" starts on the base and not on the branch, which is a fault of the work.`
        : `The service "${name}" could not be started on this machine. What needs it is unverifiable.`,
    ),
    variables.length > 0 ? `Commands have these variables: ${listSome(variables, MOST_VARIABLES)}.` : "",
  ];
}
