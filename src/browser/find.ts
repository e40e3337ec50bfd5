import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { UserError } from "../domain/errors";
import { advise, say } from "../domain/message";
import { isWithin } from "../sandbox/files";

export interface InstalledBrowser {
  executable: string;
  /** What the sandbox has to show for it to start. */
  installation: string;
}

export const INSTALL_HINT =
  process.platform === "darwin"
    ? say(
        'Install the headless Chromium with "npx playwright install chromium-headless-shell", since the sandbox of macOS may keep a full browser from starting.',
      )
    : advise(
        'Install Chrome, Edge or Chromium (on Debian, "sudo apt install chromium"; a snap cannot run in the sandbox), or name its program in TASKVERIFY_BROWSER.',
        'Install Chrome, Edge or Chromium (on Debian, "sudo apt install chromium"; a snap cannot run in the sandbox), or name its program in the setting taskverify.browserPath.',
      );

export const NO_BROWSER = say("No browser was found. {0}", INSTALL_HINT);

const PROGRAMS = ["google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "microsoft-edge"];

/**
 * The user's own browser: the one they named, else the first on PATH or in a usual place. One inside the repository is
 * never taken, since the work under test would then draw its own screenshots. Throws UserError for a bad name.
 */
export function findBrowser(
  root: string | undefined,
  named = process.env.TASKVERIFY_BROWSER,
): InstalledBrowser | undefined {
  const isTheirs = (path: string): boolean =>
    isProgram(path) && !(root && [path, realpathSync(path)].some((each) => isWithin(root, each)));
  const executable = named
    ? [...onPath([named]), resolve(named)].find(isTheirs)
    : [...onPath(PROGRAMS), ...usualPlaces()].find((path) => isTheirs(path) && !isSnap(path));
  if (named && !executable) {
    throw new UserError(
      "misuse",
      `The browser ${named} is not a program outside the repository; give the full path of Chrome, Edge or Chromium.`,
    );
  }
  return executable ? installed(realpathSync(executable)) : undefined;
}

function installed(executable: string): InstalledBrowser {
  const bundle = /^.*?\.app(?=\/)/.exec(executable)?.[0];
  // A launcher script may sit among the user's private files, so only a folder that is plainly a browser's is shown.
  const folder = existsSync(join(dirname(executable), "icudtl.dat")) ? dirname(executable) : undefined;
  return { executable, installation: bundle ?? folder ?? executable };
}

function onPath(names: string[]): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return names.flatMap((name) => folders.map((folder) => join(folder, name)));
}

function usualPlaces(): string[] {
  const { env, platform } = process;
  if (platform === "win32") {
    const programs = ["Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe"];
    const folders = [env.PROGRAMFILES, env["PROGRAMFILES(X86)"], env.LOCALAPPDATA].flatMap((folder) => folder ?? []);
    return [...programs, "Chromium/Application/chrome.exe"].flatMap((path) => folders.map((each) => join(each, path)));
  }
  if (platform === "darwin") {
    // Playwright's headless shell asks the least of the system, so it is the likeliest to start in the sandbox.
    const downloads = { cwd: join(homedir(), "Library/Caches/ms-playwright"), absolute: true };
    const applications = ["Google Chrome", "Microsoft Edge", "Chromium"].flatMap((name) =>
      ["/", homedir()].map((above) => join(above, "Applications", `${name}.app`, "Contents/MacOS", name)),
    );
    return [...globSync("chromium_headless_shell-*/*/*headless?shell", downloads).sort().reverse(), ...applications];
  }
  const downloads = { cwd: join(homedir(), ".cache/ms-playwright"), absolute: true };
  return [
    "/opt/google/chrome/chrome",
    "/opt/microsoft/msedge/msedge",
    ...globSync("chromium-*/chrome-linux*/chrome", downloads).sort().reverse(),
  ];
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Ubuntu's chromium-browser is a short script that starts the snap. */
function isSnap(path: string): boolean {
  return path.startsWith("/snap/") || (statSync(path).size < 10_000 && readFileSync(path).includes("/snap/bin/"));
}
