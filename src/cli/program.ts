import { Command, CommanderError, Help, type Option } from "commander";
import { version } from "../../package.json";
import { errorMessage } from "../domain/errors";
import { EXIT_CODES } from "../domain/report";
import { print, tell } from "./terminal";

/** Loaded in this order until the command that was asked for is there, so those that must be quick come first. */
const COMMANDS: (() => Promise<(program: Command) => void>)[] = [
  async () => (await import("./list")).addListCommands,
  async () => (await import("./verify")).addVerifyCommand,
  async () => (await import("./report")).addReportCommands,
  async () => (await import("./plan")).addPlanCommands,
  async () => (await import("./request")).addRequestCommands,
  async () => (await import("./accept")).addAcceptCommands,
  async () => (await import("./decide")).addDecisionCommands,
  async () => (await import("./publish")).addPublishCommand,
  async () => (await import("./ci")).addCiCommand,
  async () => (await import("./loop")).addLoopCommands,
  async () => (await import("./agents")).addHookCommands,
  async () => (await import("./agents")).addMcpCommand,
  async () => (await import("./eval")).addEvalCommand,
  async () => (await import("./eval")).addRubricCommand,
  async () => (await import("./prompt")).addPromptCommand,
  async () => (await import("./doctor")).addDoctorCommand,
];

/** The help's sections. A command that none names stands under the last. */
const SECTIONS: Record<string, string[]> = {
  "Start here:": ["verify", "report", "handoff", "list", "doctor"],
  "Write tasks:": ["new", "plan", "request", "forget", "lint"],
  "Use a result:": ["publish", "tick", "keep", "replay", "check"],
  "Decide as a person:": ["accept", "signoff", "waive", "overrule", "grant"],
  "Work with a coding agent:": ["loop", "rounds", "restore", "hook", "mcp"],
  "More:": [],
};

const EXAMPLES = `Examples:
  taskverify verify                    this branch, against the task that it points to
  taskverify verify --from "#12"       against an issue, a plan or a URL
  taskverify verify --verifier none    with no model and no key`;

/** Runs the command in `process.argv`, and sets the exit code. */
export async function run(): Promise<void> {
  const program = new Command("taskverify")
    .description("Checks a coding agent's work against its task's acceptance criteria, with proof.")
    .version(version)
    .option("-C, --directory <folder>", "work in this folder")
    .option("--tasks <folder>", "also read tasks from this folder (repeatable)", (folder, all: string[] = []) => [
      ...all,
      folder,
    ])
    .configureOutput({ writeOut: print, writeErr: tell })
    .configureHelp({ showGlobalOptions: true })
    .addHelpText("after", `\n${EXAMPLES}\n\nExit codes: 0 PASS, 1 NEEDS_WORK, 2 ERROR or misuse, 3 NEEDS_HUMAN.`)
    .exitOverride();
  for (const load of COMMANDS) {
    (await load())(program);
    if (program.commands.some((command) => command.name() === process.argv[2])) break;
  }
  // Set last, since a command that is added later would inherit it for its own flags and subcommands.
  program.configureHelp({ ...program.configureHelp(), groupItems });
  try {
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) tell(`taskverify: ${errorMessage(error)}`);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_CODES.ERROR;
  }
}

function groupItems<Item extends Command | Option>(all: Item[], shown: Item[], getGroup: (item: Item) => string) {
  if (!(shown[0] instanceof Command)) return new Help().groupItems(all, shown, getGroup);
  const named = Object.values(SECTIONS).flat();
  const itemsOf = (names: string[]): Item[] =>
    names.length > 0
      ? names.flatMap((name) => shown.filter((item) => item.name() === name))
      : shown.filter((item) => !named.includes(item.name()));
  return new Map(Object.entries(SECTIONS).map(([heading, names]) => [heading, itemsOf(names)]));
}
