import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { type CallToolResult, Server } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { version } from "../../../package.json";
import { UserError } from "../../domain/errors";
import { advise } from "../../domain/message";
import { askProgram, claudeEnvironment, startProgram } from "../../sandbox/user-program";
import { type Agent, type Assignment, errorReply, type Tool, type ToolReply, toInputSchema } from "../agent";
import { inEmptyFolder } from "../empty-folder";
import { type Options, readSilenceMs } from "../kinds/kind";
import type { Meter } from "../meter";
import { openSession, SERVER_NAME, SIGN_IN } from "./session";

interface Launch {
  program: string;
  choices: string[];
  env: NodeJS.ProcessEnv;
  silenceMs: number;
}

/** The verifier's context holds only what we put there. */
const OWN_CONTEXT_ONLY = {
  // An "@path" in a task or a diff would otherwise attach that file of the user's.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  ENABLE_TOOL_SEARCH: "false",
  MAX_MCP_OUTPUT_TOKENS: "200000",
};

/** Rejects with UserError "no-model" if it is not installed or not signed in, which is found out without asking a model. */
export async function findClaudeCode(
  program: string,
  options: Options,
): Promise<{ keySource?: string; work: Agent["work"] }> {
  const { model, effort, baseUrl, passApiKey } = options;
  const launch = {
    program,
    silenceMs: readSilenceMs(options),
    choices: [`--model=${model}`, ...(effort ? [`--effort=${effort}`] : [])],
    env: { ...claudeEnvironment(!!passApiKey), ...OWN_CONTEXT_ONLY, ...(baseUrl && { ANTHROPIC_BASE_URL: baseUrl }) },
  };
  return {
    keySource: await inEmptyFolder((cwd) => readKeySource(launch, cwd)),
    work: (assignment, meter) => inEmptyFolder((cwd, files) => work(launch, assignment, meter, cwd, files)),
  };
}

async function work(launch: Launch, assignment: Assignment, meter: Meter, cwd: string, files: string): Promise<void> {
  const session = openSession(assignment, meter, launch.silenceMs);
  const server = await serveTools(assignment.tools, session.call, files);
  try {
    const given = {
      "system-prompt-file": assignment.system,
      "mcp-config": JSON.stringify({ mcpServers: { [SERVER_NAME]: { ...server.entry, alwaysLoad: true } } }),
      settings: JSON.stringify({ disableAllHooks: true, env: OWN_CONTEXT_ONLY }),
    };
    for (const [flag, text] of Object.entries(given)) await writeFile(join(files, flag), text);
    const args = [
      ...["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
      ...["--include-partial-messages", "--no-session-persistence", "--disable-slash-commands"],
      ...["--tools", "", "--strict-mcp-config", "--allowedTools", `mcp__${SERVER_NAME}__*`],
      ...["--permission-mode", "dontAsk", "--setting-sources", "user"],
      ...["--max-budget-usd", Math.max(meter.usdLeft(), 0.01).toFixed(2)],
      ...Object.keys(given).flatMap((flag) => [`--${flag}`, join(files, flag)]),
      ...launch.choices,
    ];
    await session.follow(() => startProgram(launch.program, args, { cwd, env: launch.env }));
  } finally {
    await server.close();
  }
}

/** Undefined if the login pays. A version too old to say is given the benefit of the doubt. */
async function readKeySource({ program, env }: Launch, cwd: string): Promise<string | undefined> {
  if ((await askProgram(program, ["--version"], { cwd, env })).exitCode !== 0) {
    throw new UserError(
      "no-model",
      advise(
        'Claude Code could not be started as "{0}"; install it, or name the program with --claude-path.',
        'Claude Code could not be started as "{0}"; install it, or name the program in the setting taskverify.claudePath.',
        program,
      ),
    );
  }
  const { stdout } = await askProgram(program, ["auth", "status"], { cwd, env });
  if (/"loggedIn":\s*false/.test(stdout)) throw new UserError("no-model", SIGN_IN);
  return /"apiKeySource":\s*"([\w /.-]+)"/.exec(stdout)?.[1];
}

interface ToolServer {
  /** How an MCP client starts its end. */
  entry: { type: "stdio"; command: string; args: string[]; env: Record<string, string> };
  close(): Promise<void>;
}

type Call = (tool: Tool, input: unknown) => Promise<ToolReply>;

const RELAY = 'const s=require("net").connect(process.argv[1]);process.stdin.pipe(s).pipe(process.stdout)';
/** Past its own limit, Claude Code would put a reply in a file that the verifier cannot read. */
const WHOLE_REPLIES = { "anthropic/maxResultSizeChars": 500_000 };

/** Serves the tools from this process, where the ledger is, on a socket in the private `folder`. No port is opened. */
async function serveTools(tools: Tool[], call: Call, folder: string): Promise<ToolServer> {
  const address = process.platform === "win32" ? `\\\\.\\pipe\\taskverify-${randomUUID()}` : join(folder, "socket");
  const sockets: Socket[] = [];
  const listener = createServer((socket) => {
    sockets.push(socket.on("error", () => {}));
    serveStdio(() => serverFor(tools, call), { transport: new StdioServerTransport(socket, socket) });
  });
  await once(listener.listen(address), "listening");
  return {
    // In the editor, the running program is Electron.
    entry: {
      type: "stdio",
      command: process.execPath,
      args: ["-e", RELAY, address],
      env: { ELECTRON_RUN_AS_NODE: "1" },
    },
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(listener.close(), "close");
    },
  };
}

/** The low-level server leaves arguments unchecked, so a bad call gets the same reply as from any other verifier. */
function serverFor(tools: Tool[], call: Call): Server {
  const server = new Server({ name: "taskverify", version }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({
    tools: tools.map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: toInputSchema(tool) as { type: "object" },
      _meta: WHOLE_REPLIES,
    })),
  }));
  server.setRequestHandler("tools/call", async ({ params }) => {
    const tool = tools.find(({ name }) => name === params.name);
    return toToolResult(
      tool ? await call(tool, params.arguments ?? {}) : errorReply(`There is no tool ${params.name}.`),
    );
  });
  return server;
}

function toToolResult({ text, isError, images = [] }: ToolReply): CallToolResult {
  const pictures = images.map(({ mediaType, bytes }) => ({
    type: "image" as const,
    mimeType: mediaType,
    data: bytes.toString("base64"),
  }));
  return { content: [{ type: "text", text }, ...pictures], isError };
}
