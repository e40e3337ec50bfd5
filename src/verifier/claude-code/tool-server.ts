import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { type CallToolResult, Server } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { version } from "../../../package.json";
import { errorReply, type Tool, type ToolReply, toInputSchema } from "../agent";

export interface ToolServer {
  /** How an MCP client starts its end. */
  entry: { type: "stdio"; command: string; args: string[]; env: Record<string, string> };
  close(): Promise<void>;
}

type Call = (tool: Tool, input: unknown) => Promise<ToolReply>;

const RELAY = 'const s=require("net").connect(process.argv[1]);process.stdin.pipe(s).pipe(process.stdout)';
/** Past its own limit, Claude Code would put a reply in a file that the verifier cannot read. */
const WHOLE_REPLIES = { "anthropic/maxResultSizeChars": 500_000 };

/** Serves the tools from this process, where the ledger is, on a socket in the private `folder`. No port is opened. */
export async function serveTools(tools: Tool[], call: Call, folder: string): Promise<ToolServer> {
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
