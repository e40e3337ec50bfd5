import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { z } from "zod";
import { decodeText, type FileSource } from "../domain/change";
import type { FailedImport } from "../domain/execution";
import { foldersAbove } from "../domain/paths";
import type { Work } from "../git/work";

/**
 * Whether installing what the project declares would not mend an import that failed, so that it is a slip in the work
 * and no lack of this machine. `directory` is where the command saw the work.
 */
export async function isUndeclared(failed: FailedImport, work: Work, directory: string): Promise<boolean> {
  const importer = failed.importer?.replaceAll("\\", "/").replace(`${directory.replaceAll("\\", "/")}/`, "");
  // What an installed package lacks is missing from the installation.
  if (/(^|\/)(node_modules|site-packages|dist-packages)\//.test(importer ?? "")) return false;
  return failed.language === "node"
    ? isUndeclaredInNode(failed.name, importer, work)
    : isUndeclaredInPython(failed.name, work);
}

const Names = z.record(z.string(), z.unknown()).catch({});
const Package = z.object({
  name: z.string().catch(""),
  workspaces: z.unknown().optional(),
  dependencies: Names,
  devDependencies: Names,
  optionalDependencies: Names,
  peerDependencies: Names,
});

async function isUndeclaredInNode(specifier: string, importer: string | undefined, work: Work): Promise<boolean> {
  const name = /^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0] ?? specifier;
  const files = await work.files.list();
  const packages = [...(await readMatching(work.files, /(^|\/)package\.json$/))].flatMap(([path, text]) => {
    try {
      return [{ ...Package.parse(JSON.parse(text)), folder: posix.dirname(path) }];
    } catch {
      // A broken manifest declares nothing.
      return [];
    }
  });
  // A probe, or a file that was built, may stand for any of the packages.
  const folders = importer && files.includes(importer) ? foldersAbove(importer) : packages.map(({ folder }) => folder);
  const above = packages.filter(({ folder }) => folders.includes(folder));
  // The workspaces of npm and Yarn share one node_modules, which also links each of them by its name.
  const isShared = above.some(({ workspaces }) => workspaces);
  const isDeclared = (isShared ? packages : above).some((each) => {
    const { dependencies, devDependencies, optionalDependencies, peerDependencies } = each;
    const declared = { ...dependencies, ...devDependencies, ...optionalDependencies, ...peerDependencies };
    return Object.hasOwn(declared, name) || (isShared && each.name === name);
  });
  const isInstalled = folders.some((folder) => existsSync(join(work.repository.root, folder, "node_modules", name)));
  return !isDeclared || (specifier !== name && isInstalled);
}

const PYTHON_MANIFEST =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile(\.lock)?|(uv|poetry|pdm)\.lock|pixi\.toml|environment[^/]*\.ya?ml|[^/]*requirements[^/]*(\/[^/]+)?\.(txt|in))$/;
/** Parts of the standard library that depend on the version of Python, or on how it was built. */
const OPTIONAL_STANDARD = /^(_\w+|tkinter|distutils|ensurepip|venv|tomllib|zoneinfo|imp|cgi|curses|readline|pip)$/;
/** Import names that no rule derives from the name of their package. */
const PACKAGES_BY_IMPORT = new Map(
  Object.entries({
    attr: "attrs",
    bs4: "beautifulsoup4",
    bson: "pymongo",
    crypto: "pycryptodome",
    cv2: "opencv",
    fitz: "pymupdf",
    gi: "pygobject",
    google: "protobuf",
    grpc: "grpcio",
    mpl_toolkits: "matplotlib",
    mysqldb: "mysqlclient",
    pil: "pillow",
    pkg_resources: "setuptools",
    skimage: "scikit_image",
    sklearn: "scikit_learn",
    win32api: "pywin32",
  }),
);

async function isUndeclaredInPython(name: string, work: Work): Promise<boolean> {
  if (OPTIONAL_STANDARD.test(name)) return false;
  const isModule = new RegExp(`(^|/)${name}(\\.py$|/.*\\.py$)`);
  // The project's own module is there, and is on the path only once the project is installed.
  if ((await work.files.list()).some((path) => isModule.test(path))) return false;
  if (await declaresInPython(work.files, name)) return false;
  const wasProvided =
    (await work.baseFiles.list()).some((path) => isModule.test(path)) || (await declaresInPython(work.baseFiles, name));
  if (wasProvided) return true;
  // Any package may provide any name, so one that the base imports too is taken to come with some declared package.
  const imports = new RegExp(`^\\s*(from|import)\\s+${name}\\b`, "m");
  return ![...(await readMatching(work.baseFiles, /\.py$/)).values()].some((text) => imports.test(text));
}

async function declaresInPython(files: FileSource, name: string): Promise<boolean> {
  const text = [...(await readMatching(files, PYTHON_MANIFEST)).values()].join("\n").replace(/(^|\s)#.*/g, "");
  const requirements = text.matchAll(/(?:^[ \t-]*|["']|#egg=)(\w[\w.-]*)(?=[ \t]*(?:["'[(<>=!~;@,\\\r]|$))/gm);
  const wanted = name.toLowerCase();
  const spellings = [wanted, PACKAGES_BY_IMPORT.get(wanted) ?? wanted].map((each) => each.replaceAll("_", ""));
  return [...requirements].some(([, requirement = ""]) => {
    // PyYAML, python-dateutil, psycopg2-binary, google-cloud-storage, djangorestframework, GitPython.
    const parts = requirement.toLowerCase().split(/[-_.]+/);
    const bare = parts.join("").replace(/^(python|py|django)|(python|py)$/g, "");
    const runs = parts.flatMap((_, start) =>
      parts.slice(start).map((_, more) => parts.slice(start, start + more + 1).join("")),
    );
    return spellings.some((spelling) => spelling === bare || runs.includes(spelling));
  });
}

async function readMatching(files: FileSource, pattern: RegExp): Promise<Map<string, string>> {
  const contents = await files.read((await files.list()).filter((path) => pattern.test(path)));
  return new Map([...contents].map(([path, bytes]) => [path, decodeText(bytes)]));
}
