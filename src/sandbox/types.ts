import type { Config } from "../domain/config";
import type { Execution, FailedImport, Isolation, Side, SideEffects } from "../domain/execution";
import type { CodeFile } from "../domain/reach";
import type { ServiceLack } from "../domain/services/lack";
import type { Recorder } from "../domain/test-results";
import type { Work } from "../git/work";

export interface SandboxOptions {
  work: Work;
  /** "none" runs commands in the snapshot with no sandbox. The caller has decided whether that may happen. */
  isolation: Isolation;
  sideEffects: SideEffects;
  /** Builds or installs before any other command, on each side that is used, and again after a rebuild if need be. */
  setup?: { command: string; network: boolean; timeoutMs: number };
  /** Every sandbox gets services of its own, and the same variables. */
  services?: Config["services"];
  env?: Config["env"];
  /** Globs of tracked files that any command may rewrite without causing a rebuild. */
  generated: string[];
  /** The changed files whose lines are recorded on the branch. */
  watched?: CodeFile[];
  /** Commands will probably be tried on the base and without the project, so those sandboxes may be started ahead. */
  expectsTrials?: boolean;
  /** Further variables and read-only paths that the user granted. */
  passEnvironment?: string[];
  readablePaths?: string[];
  signal: AbortSignal;
  /** Told of each run of the setup command. */
  onSetup?: (side: Side, execution: Execution) => void;
  /** Told once when another run holds every snapshot folder and this one has to wait. */
  onWait?: () => void;
}

export interface CommandRequest {
  command: string;
  /** The base has its own sandbox, opened by its first use, with the branch's tests and a copy of the scratch folder. */
  on: Side;
  timeoutMs: number;
  recorder?: Recorder;
  /** Returns after a moment with the output so far, and leaves the process running for later commands. */
  background?: boolean;
  /** A person wrote it, so what it rewrites is reported in `touched` and stays, with no rebuild. */
  exempt?: boolean;
  /** Tells in `reach` which watched lines ran. */
  recorded?: boolean;
}

export interface CommandResult extends Execution {
  /** The files that the recorder wrote, by name. */
  results: Map<string, string>;
  /** The command touched the work, so every process was ended and the sandbox now stands on a clean snapshot. */
  rebuilt: boolean;
  /** So much code ran that recording it took a noticeable time. */
  wasSlowed?: boolean;
}

/** A snapshot beside the two sides, set up as they are. What its commands rewrite stays. Copies share one `$SCRATCH`. */
export interface Copy {
  directory: string;
  run(request: Pick<CommandRequest, "command" | "timeoutMs" | "recorder">): Promise<CommandResult>;
}

export interface HelperRequest {
  /** The branch by default. */
  on?: Side;
  /** The file's name in dist/. It talks through `process.send` and `process.on("message")`, in JSON values. */
  script: string;
  args?: string[];
  onMessage: (message: unknown) => void;
}

/** A long-lived Node script of ours in one side's sandbox. It does not count for `besideServer`. */
export interface Helper {
  /** Does nothing once the helper has ended. */
  send(message: unknown): void;
  /** Resolves, with what the helper printed, when it exits or when a rebuild or `close` ends it. Never rejects. */
  ended: Promise<string>;
}

/** Declared dependencies that are not installed in the user's tree, seen before anything runs. */
export interface MissingDependencies {
  /** One sentence with the fix, such as the install command. */
  message: string;
  /** The changed files of a package whose changed code cannot start without them. Otherwise none. */
  blocks: string[];
}

/** A snapshot of the work inside one long-lived sandbox. Calls run one at a time, in the order they were made. */
export interface Sandbox {
  isolation: Isolation;
  /** Where commands start, as they see it. */
  directory: string;
  /** The value of `$SCRATCH`. It survives a rebuild. */
  scratch: string;
  /** The value of `$TMPDIR`. */
  temporary: string;
  missingDependencies: MissingDependencies[];
  /** The names of the variables that the services, the config and the env files give to commands. */
  variables: string[];
  /** The services that did not start on the branch. One that starts on the base is a slip in the work. */
  missingServices: (ServiceLack & { isSlip: boolean })[];
  /** Whether an import that failed on the branch is a slip in the work, by what its manifests declare. */
  isUndeclared(failed: FailedImport): Promise<boolean>;
  /** Rejects only when the run is cancelled or the sandbox itself broke. */
  run(request: CommandRequest): Promise<CommandResult>;
  /** The output of a command of ours that writes nothing, on the branch. The next `run` tells what was touched meanwhile. */
  ask(command: string, timeoutMs: number): Promise<string>;
  /** Runs a command with an empty folder in the place of the project. Undefined if that brought its sandbox down. */
  runWithoutProject(request: {
    command: string;
    timeoutMs: number;
  }): Promise<Pick<Execution, "exitCode" | "output"> | undefined>;
  /** Reads a file as the branch's commands see it, so a link cannot lead out. Undefined if there is no such file. */
  readFile(path: string, maxBytes: number): Promise<Buffer | undefined>;
  /**
   * Replaces the last copy with a new one: of the base alone, without the branch's tests, or of the work with `edits` as
   * for `rewriteTree`. Its calls run one at a time, but do not wait for those of the sides.
   */
  openCopy(side: Side, edits?: Map<string, string | null>): Promise<Copy>;
  /** Identifies the base's tree and all else on this machine that a command's result there depends on. */
  fingerprintBase(): Promise<string>;
  /** `directory` and `scratch` as that side's commands see them. Only bubblewrap gives both sides the same. */
  placesOn(side: Side): Promise<Pick<Sandbox, "directory" | "scratch">>;
  /** Ends the processes of both sides. Each starts anew from a clean snapshot when it is next used. */
  restart(): Promise<void>;
  startHelper(request: HelperRequest): Promise<Helper>;
  /** Ends every process and frees the snapshot folder. Safe to call twice. */
  close(): Promise<void>;
}
