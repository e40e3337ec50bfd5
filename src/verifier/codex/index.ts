import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { errorMessage, UserError } from "../../domain/errors";
import { advise, type Message, say } from "../../domain/message";
import { askProgram } from "../../sandbox/user-program";
import type { Agent } from "../agent";
import { converse } from "../conversation";
import { inEmptyFolder } from "../empty-folder";
import { type Options, readSilenceMs } from "../kinds/kind";
import { type AppServer, type Launch, toFlags, unusable, withAppServer } from "./app-server";
import { openChat, SIGN_IN } from "./chat";

const FEATURES_OFF = [
  ...["shell_tool", "shell_snapshot", "view_image", "image_generation", "sleep_tool", "tool_suggest", "goals"],
  ...["apps", "plugins", "hooks", "memories", "multi_agent", "multi_agent_v2", "code_mode", "code_mode_only"],
  ...["model_catalog_lookup", "fast_mode", "unbounded_connection_retries"],
];

/** Codex has no one switch for its own tools and context, so each is named. These outrank the user's config.toml. */
const OWN_CONTEXT_ONLY = {
  ...Object.fromEntries(FEATURES_OFF.map((name) => [`features.${name}`, false])),
  web_search: "disabled",
  "agents.enabled": false,
  "tools.experimental_request_user_input.enabled": false,
  "tools.update_plan.enabled": false,
  "skills.include_instructions": false,
  "skills.bundled.enabled": false,
  developer_instructions: "",
  include_environment_context: false,
  include_permissions_instructions: false,
  include_collaboration_mode_instructions: false,
  project_doc_max_bytes: 0,
  project_root_markers: [],
  notify: [],
  // Past its own limit, Codex cuts the middle out of a tool's reply.
  tool_output_token_limit: 1_000_000,
};

/** Some tools come with a model's entry in the catalog, and no setting turns them off. */
const PLAIN_MODEL = {
  tool_mode: null,
  multi_agent_version: null,
  experimental_supported_tools: [],
  supports_search_tool: false,
  apply_patch_tool_type: null,
};

const Catalog = z.object({ models: z.array(z.looseObject({ slug: z.string() })) });
const LOOK_MS = 60_000;

interface Codex {
  model: string;
  payer: Message;
  variant: string;
  work: Agent["work"];
}

/** Rejects with UserError "no-model" if it is not installed or not signed in, which is found out without asking a model. */
export async function findCodex(program: string, options: Options): Promise<Codex> {
  const silenceMs = readSilenceMs(options);
  // A flag that this version does not know is an error, so only what acts at start-up is given as one.
  const settings = { "features.plugins": false, ...(options.baseUrl && { openai_base_url: options.baseUrl }) };
  const start = <Result>(catalog: string, signal: AbortSignal, use: (server: AppServer) => Promise<Result>) =>
    inEmptyFolder(async (cwd, files) => {
      const model_catalog_json = join(files, "models.json");
      await writeFile(model_catalog_json, catalog);
      return withAppServer({ program, cwd, settings: { ...settings, model_catalog_json } }, signal, use);
    });

  try {
    const catalog = await inEmptyFolder((cwd) => readCatalog({ program, cwd, settings }));
    const { thread, ...found } = await start(catalog, AbortSignal.timeout(LOOK_MS), (server) => look(server, options));
    return {
      ...found,
      work: (assignment, meter) =>
        start(catalog, meter.signal, async (server) =>
          converse(await openChat(server, { ...thread, silenceMs }, assignment, meter), assignment, meter),
        ),
    };
  } catch (error) {
    throw error instanceof UserError ? error : new UserError("no-model", errorMessage(error));
  }
}

/** The models that this login can use, as a catalog in which none brings tools of its own. */
async function readCatalog({ program, cwd, settings }: Launch): Promise<string> {
  const ask = (...args: string[]) => askProgram(program, args, { cwd, env: process.env });
  const { exitCode, stdout } = await ask("debug", "models", ...toFlags(settings));
  if (exitCode === 0 && stdout.startsWith("{")) {
    const { models } = Catalog.parse(JSON.parse(stdout));
    return JSON.stringify({ models: models.map((model) => ({ ...model, ...PLAIN_MODEL })) });
  }
  if ((await ask("--version")).exitCode === 0) throw unusable('"codex debug models" fails');
  throw new UserError(
    "no-model",
    advise(
      'Codex could not be started as "{0}"; install it, or name the program with --codex-path.',
      'Codex could not be started as "{0}"; install it, or name the program in the setting taskverify.codexPath.',
      program,
    ),
  );
}

const text = z.string().nullish();
const Account = z.object({ account: z.object({ type: z.string() }).nullish(), requiresOpenaiAuth: z.boolean() });
const Config = z.object({
  config: z.object({
    model: text,
    model_provider: text,
    model_reasoning_effort: text,
    mcp_servers: z.record(z.string(), z.unknown()).nullish(),
  }),
});
const Models = z.object({ data: z.array(z.object({ model: z.string(), isDefault: z.boolean() })) });
const Skills = z.object({ data: z.array(z.object({ skills: z.array(z.object({ path: z.string() })) })) });

/** Who pays, and the thread's settings. No thread is started, since that opens a connection to the model. */
async function look(server: AppServer, options: Options) {
  const { account, requiresOpenaiAuth } = await server.ask("account/read", {}, Account);
  if (requiresOpenaiAuth && !account) throw new UserError("no-model", SIGN_IN);
  const { config } = await server.ask("config/read", {}, Config);
  const { data: models } = await server.ask("model/list", {}, Models);
  const { data: folders } = await server.ask("skills/list", {}, Skills);

  const model = options.model ?? config.model ?? models.find(({ isDefault }) => isDefault)?.model;
  if (!model) throw unusable("it names no model");
  const effort = options.effort ?? config.model_reasoning_effort;
  const provider = config.model_provider ?? "openai";
  const settings = {
    ...OWN_CONTEXT_ONLY,
    ...(effort && { model_reasoning_effort: effort }),
    mcp_servers: Object.fromEntries(Object.keys(config.mcp_servers ?? {}).map((name) => [name, { enabled: false }])),
    // A "$name" in a task or a diff would otherwise attach that skill of the user's.
    "skills.config": folders.flatMap(({ skills }) => skills.map(({ path }) => ({ path, enabled: false }))),
  };
  const payer = !requiresOpenaiAuth
    ? say("the provider {0} in Codex's settings", provider)
    : account?.type === "chatgpt"
      ? say("the ChatGPT account that Codex is signed in to")
      : say("the API key that Codex is signed in with");
  const variant = `${provider} ${options.baseUrl ?? ""} ${effort ?? ""}`.replace(/:\d+/, "");
  return { model, payer, variant, thread: { model, settings } };
}
