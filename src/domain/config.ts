import { z } from "zod";
import { SideEffects } from "./execution";
import { SETTINGS_FOLDER } from "./paths";
import { RESERVED_VARIABLE, SERVICE_KINDS } from "./services";

export const CONFIG_FILE = `${SETTINGS_FOLDER}/config.json`;

/** People write one string where a list is expected. */
const strings = z.union([z.array(z.string()), z.string().transform((text) => [text])]);

const claim = z.string().trim().min(1).describe("One claim that can be observed to be true or false.");
const command = z.string().trim().min(1).describe("A command that must succeed for this criterion to pass.");

const OwnService = z.strictObject({
  name: z.string().regex(/^\w[\w .-]*$/, "Give a name of letters, digits and hyphens"),
  start: z
    .string()
    .trim()
    .min(1)
    .describe("The command that starts it. $SERVICE_PORT is a free port, and $SERVICE_DATA an empty folder."),
  ready: z
    .string()
    .trim()
    .min(1)
    .describe("A command that succeeds once it is ready, or an http address that then answers."),
  ready_timeout_s: z.number().min(1).max(120).default(60).describe("How long to wait for that, in seconds."),
});
export type OwnService = z.infer<typeof OwnService>;

const SERVICE_NAMES = SERVICE_KINDS.map(({ name }) => name);

/** What a repository may ask for. Keys, endpoints, spending limits and grants are the user's, and have no place here. */
export const Config = z.strictObject({
  $schema: z.string().optional(),
  task_folders: strings.default([]).describe("More folders that hold task files, relative to the repository's root."),
  setup: z.string().optional().describe("A command that builds or installs in the snapshot before anything else runs."),
  test: z
    .union([z.string().trim().min(1), z.literal(false)], { error: "Give a command, or false" })
    .optional()
    .describe(
      "The command that runs the tests, or false to run no old tests. By default it is found from the manifests.",
    ),
  side_effects: SideEffects.default("workspace").describe(
    '"network" asks for network access in the sandbox. Each user has to grant it.',
  ),
  services: z
    .array(
      z.union([z.enum(SERVICE_NAMES), OwnService], {
        error: `Give one of ${SERVICE_NAMES.join(", ")}, or an object with name, start and ready`,
      }),
    )
    .max(10)
    .default([])
    .describe("Servers to start in the sandbox, empty for each run and each side."),
  env: z
    .record(
      z.string(),
      z
        .union([z.string(), z.number(), z.boolean()], { error: "Give a string, a number, true or false" })
        .transform(String),
    )
    .superRefine((variables, context) => {
      for (const [name, value] of Object.entries(variables)) {
        const problem = RESERVED_VARIABLE.test(name)
          ? "The sandbox sets this variable itself"
          : (!/^[A-Za-z_][\w.-]*$/.test(name) || value.includes("\0")) && "No program can be given this variable";
        if (problem) context.addIssue({ code: "custom", path: [name], message: problem });
      }
    })
    .default({})
    .describe("Variables for every command. They win over the services' addresses, .env.test and .env.example."),
  definition_of_done: z
    .array(
      z.union([claim, z.strictObject({ text: claim, check: command.optional() })], {
        error: 'Give a text, or "text" and "check"',
      }),
    )
    .optional()
    .describe("Criteria that every task must meet, after its own. An empty list declines the one that doctor offers."),
  generated: strings.default([]).describe("Globs of tracked files that commands may rewrite."),
  app: z
    .strictObject({
      start: z.string().trim().min(1).describe("The command that starts the app."),
      ready_url: z
        .string()
        .refine(
          (url) => URL.canParse(url) && isLoopback(new URL(url)),
          "Give an http address on localhost, such as http://localhost:3000/",
        )
        .describe("A loopback URL that answers once the app is ready."),
      ready_timeout_s: z.number().min(1).max(600).default(60).describe("How long to wait for that URL, in seconds."),
    })
    .optional()
    .describe("How to start the app that the verifier opens in its browser."),
  verifier_skill: z
    .string()
    .regex(/^\w[\w.-]*$/)
    .default("backlog-verifier")
    .describe("The folder under .github/skills/ whose instructions replace the verifier's own."),
  rubric_thresholds: z
    .partialRecord(z.enum(["quality", "originality", "craft", "functionality"]), z.int().min(1).max(5))
    .default({})
    .describe("The lowest passing score of each axis, in place of the rubric's own."),
});
export type Config = z.infer<typeof Config>;

export function isLoopback({ protocol, hostname }: URL): boolean {
  return /^https?:$/.test(protocol) && /^((.+\.)?localhost|127\.0\.0\.1|\[::1\])$/.test(hostname);
}
