/** A server that we know how to start, empty, from its installed programs. */
export interface ServiceKind {
  /** What the config calls it. */
  name: string;
  title: string;
  /** Its usual port. */
  port: number;
  /** The names of its server program, the preferred first. */
  servers: string[];
  /** Globs of the folders in which packages put that program, if not on PATH. */
  folders: string[];
  packages: { apt: string; brew: string; conda: string };
  /** The variable that holds its address, and the scheme with which that begins. */
  variable: string;
  scheme: string;
  /** Other people's addresses of it begin with one of these words, as `postgresql+psycopg://` does. */
  schemes: string[];
  /** The words by which variables such as `DB_HOST` mean it. */
  words: string[];
  /** The names of its container images, and of the packages through which programs talk to it. */
  images: string[];
  clients: string[];
  account: { user: string; password: string; database: string };
  /** What its own clients read. */
  clientVariables(port: number): Record<string, string>;
  /** The steps that fill an empty data folder. Their result is cached. */
  prepare(installed: Installed, data: string): Step[];
  /** Texts to put into the data folder before each start. */
  files?: Record<string, string>;
  /** The arguments of the server, which stays in the foreground. */
  start(installed: Installed, data: string, port: number): string[];
  /** How the names begin, in its data folder, of what it writes to before it confirms a change. */
  journal: string;
  /** What the server prints once it accepts connections. A connection could reach someone else's. */
  ready: string;
  /** The signal on which it saves its data and ends. */
  stop: NodeJS.Signals;
  /** The signal on which it ends at once, and leaves nothing outside its data folder. */
  quit: NodeJS.Signals;
}

export interface Installed {
  /** The server as it was found, and with links resolved. */
  server: string;
  realServer: string;
  /** The folder above that of `realServer`. */
  prefix: string;
}

export interface Step {
  argv: string[];
  input?: string;
}

/** Test suites often refuse to empty a database whose name does not end like this. */
export const DATABASE = "taskverify_test";
export const HOST = "127.0.0.1";
