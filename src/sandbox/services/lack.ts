import { CONFIG_FILE } from "../../domain/config";
import { say } from "../../domain/message";
import { SERVICE_KINDS } from "../../domain/services";
import type { ServiceLack } from "../../domain/services/lack";
import { plainText, quoteLog } from "../../domain/text";
import type { RunReply } from "../supervisor/protocol";
import type { ServicesPlan } from "./plan";
import type { Services } from "./start";
import { listServers } from "./variables";

/** How runtimes and database clients say that they reached no server. The address stands on the line or near it. */
const UNREACHED =
  /ECONNREFUSED|EAI_AGAIN|ENOTFOUND|connection refused|connection to \S+ refused|can't (connect to|reach)|could not translate host|name resolution|connection to server on socket|connect EPERM|(failed:|connect:|:\d+\.) operation not permitted/gi;
const NEAR = 200;

/** Adds to the reply of a command that went wrong what it had to do without. */
export function withLack({ endedServer, ...reply }: RunReply, services: Services, plan: ServicesPlan): RunReply {
  if (!reply.exitCode && !reply.timedOut) return reply;
  const slips = services.failures.filter(({ name }) => plan.brokenByWork.includes(name));
  const lackedService =
    services.failures.find((failure) => !slips.includes(failure)) ??
    (endedServer && {
      name: endedServer.name,
      ...say("The service {0} ended during the run: {1}", endedServer.name, quoteLog(endedServer.output)),
    }) ??
    (slips.length > 0 ? undefined : findUnreached(reply.output, services));
  const output = [reply.output, ...slips.map(({ message }) => `[${message} It starts on the base.]`)].join("\n");
  return { ...reply, output, ...(lackedService && { lackedService }) };
}

/**
 * The server that a failed command could not reach, if that is a database or an address that the project declares, and
 * none that we run. Any other, such as the app's own port, is the work's to get right.
 */
function findUnreached(rawOutput: string, { addresses, variables }: Services): ServiceLack | undefined {
  const output = plainText(rawOutput);
  const said = [...output.matchAll(UNREACHED)]
    .map(({ index }) => output.slice(Math.max(index - NEAR, 0), index + NEAR))
    .join("\n");
  const namesPort = (port: number): boolean =>
    !addresses.some((ours) => ours.port === port) &&
    new RegExp(`((localhost|127\\.0\\.0\\.1|::1\\]?)[\`'"]?(:|, )\`?|port:? |PGSQL\\.)${port}\\b`).test(said);
  const namesHost = (host: string): boolean =>
    host !== "" &&
    /EAI_AGAIN|ENOTFOUND|translate|resolution|can't reach/i.test(said) &&
    said.split(/[^\w.-]+/).includes(host);

  const kind = SERVICE_KINDS.find(({ port }) => namesPort(port));
  if (kind && addresses.some((ours) => ours.kind === kind)) {
    const why = say(
      "It looks for {0} at port {1}. Commands share this machine's ports here, so ours has another: read it from {2}.",
      kind.title,
      kind.port,
      kind.variable,
    );
    return { name: kind.title, ...why };
  }
  if (kind)
    return {
      name: kind.title,
      ...say('It needs {0}: add "{1}" to "services" in {2}.', kind.title, kind.name, CONFIG_FILE),
    };
  const declared = listServers(variables).filter(({ host, port }) => namesPort(port) || namesHost(host));
  if (declared.length === 0) return undefined;
  const name = declared.map((server) => server.name).join(", ");
  return { name, ...say('It needs the server of {0}: add it to "services" in {1}.', name, CONFIG_FILE) };
}
