import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../domain/errors";
import type { Stop } from "../domain/usage";
import {
  type Choice,
  DEFAULT_KIND,
  findKind,
  KINDS,
  type Kind,
  keyFromEnvironment,
  lacksKey,
  type Options,
  pickEditorModel,
  readOptions,
  usualAddress,
} from "../workflow";
import { editorModels } from "./chat";
import { pick } from "./commands/choices";
import type { Job } from "./engine/protocol";
import { isSameAddress, Keys, normalizeAddress } from "./keys";
import { inert, type notify, setContext, settings, throttled } from "./ui";

/** Settles who verifies, from the user's own settings and secrets. A workspace's settings have no say in who pays. */
export class Verifiers implements vscode.Disposable {
  readonly keys: Keys;
  /** The last change to the keys or the choice, which takes several writes and must not be read halfway. */
  private changing: Promise<unknown>;
  private readonly owned: vscode.Disposable;
  private isLooking = false;

  constructor(secrets: vscode.SecretStorage) {
    this.keys = new Keys(secrets);
    // A secret storage that fails here fails again, and is reported, when a key is needed.
    this.changing = this.keys.adoptUnbound(usualAddress(DEFAULT_KIND), textSetting("baseUrl")).catch(() => undefined);
    const look = throttled(() => void this.look(), 500);
    this.owned = vscode.Disposable.from(
      look,
      // The view that offers a model is only its welcome text, which the editor shows for an empty tree.
      vscode.window.registerTreeDataProvider<vscode.TreeItem>("taskverify.model", {
        getChildren: () => [],
        getTreeItem: (item) => item,
      }),
      secrets.onDidChange(look),
      // Asking for the models can itself announce a change.
      vscode.lm.onDidChangeChatModels(() => this.isLooking || look()),
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("taskverify") && look()),
    );
    look();
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** A kind's name, or "auto". A workspace may only turn the model off. */
  get named(): string {
    const { globalValue = "auto", workspaceValue } = settings().inspect<string>("verifier") ?? {};
    return workspaceValue === "none" ? "none" : globalValue;
  }

  /** With "auto" and no model to be had it is "none", which still runs pinned commands. A named one is never replaced. */
  async settle(): Promise<Required<Choice>> {
    await this.changing;
    if (this.named !== "auto") return this.read(findKind(this.named));
    if (textSetting("baseUrl")) return this.read(DEFAULT_KIND);
    const stored = await this.keys.addresses();
    const keyed = KINDS.find((kind) => kind.endpoint && stored.includes(normalizeAddress(usualAddress(kind))));
    if (stored.length > 0) return this.read(keyed ?? DEFAULT_KIND);
    const own = await this.read(findKind("editor"));
    if (own.options.offered) return own;
    const usual = await this.read(DEFAULT_KIND);
    return findLack(usual) ? { kind: "none", options: {} } : usual;
  }

  async job(): Promise<Omit<Job, "id">> {
    if (findKind((await this.settle()).kind).endpoint) await this.keys.settleDoubt(askWhoseKey);
    const verifier = await this.settle();
    const lack = findLack(verifier);
    if (lack) throw new UserError("no-model", lack);
    return { ...allowances(), verifier };
  }

  /** Replaces the whole previous choice, so that no endpoint or model of it is left to come back later. */
  async choose(kind: string, values: Record<string, string | undefined> = {}): Promise<void> {
    const parts = KINDS.flatMap((each) => each.settings).filter(({ inEditor }) => inEditor === "choice");
    const cleared = Object.fromEntries(parts.map(({ name }) => [name, undefined]));
    const written = this.changing.then(() => writeSettings({ ...cleared, ...values, verifier: kind }));
    this.changing = written.catch(() => undefined);
    await written;
  }

  private async read(kind: Kind): Promise<Required<Choice>> {
    const options = readOptions(kind, ({ name, inEditor }) => inEditor && String(settings().get(name) ?? "").trim());
    const found = kind.needsEditor
      ? pickEditorModel(await editorModels(), options.editorModel)
      : await this.findKey(kind, options.baseUrl);
    return { kind: kind.name, options: { ...options, ...found } };
  }

  /** The environment's key belongs to the environment's address. */
  private async findKey(kind: Kind, address: string | undefined): Promise<Options> {
    if (!address) return {};
    const apiKey = await this.keys.get(address);
    if (apiKey) return { apiKey, keySource: t("the editor's secret storage") };
    return isSameAddress(address, usualAddress(kind)) ? keyFromEnvironment(kind) : {};
  }

  private async look(): Promise<void> {
    this.isLooking = true;
    const verifier = await this.settle().catch(() => undefined);
    this.isLooking = false;
    const isUsable = verifier && verifier.kind !== "none" && !findLack(verifier);
    setContext("noModel", this.named !== "none" && !isUsable);
  }
}

export function allowances(): Pick<Job, "limits" | "permissions"> {
  // A setting's default is the verifier's. Left out, each job has its own, as in the CLI.
  const positive = (name: string): number | undefined => {
    const value = settings().inspect(name)?.globalValue;
    return typeof value === "number" && value > 0 ? value : undefined;
  };
  return {
    limits: { turns: positive("maxTurns"), minutes: positive("maxMinutes"), usd: positive("maxUsd") },
    permissions: {
      passEnvironment: settings().get<string[]>("sandbox.passEnvironment"),
      readablePaths: settings().get<string[]>("sandbox.readablePaths"),
      browserPath: textSetting("browserPath"),
    },
  };
}

/** For a notice that says why a run stopped. */
export function keyButton({ isKeyRefused }: Pick<Stop, "isKeyRefused">): Parameters<typeof notify>[2] {
  return isKeyRefused ? { [t("Set API Key")]: ["taskverify.setApiKey"] } : {};
}

export function limitsButton(): Parameters<typeof notify>[2] {
  return { [t("Change the limits")]: ["workbench.action.openSettings", "taskverify.max"] };
}

export function textSetting(name: string): string | undefined {
  return settings().get<string>(name)?.trim() || undefined;
}

async function writeSettings(values: Record<string, string | undefined>): Promise<void> {
  for (const [name, value] of Object.entries(values)) {
    if (settings().inspect(name)?.globalValue !== value)
      await settings().update(name, value, vscode.ConfigurationTarget.Global);
  }
}

/** Why a choice cannot be used. */
function findLack({ kind: name, options }: Required<Choice>): string | undefined {
  const kind = findKind(name);
  if (kind.needsEditor && !options.offered) return t("This editor offers no model; choose another verifier.");
  if (!lacksKey(kind, options)) return undefined;
  return t(
    "No API key is stored for {0}; set one, or choose another verifier.",
    normalizeAddress(options.baseUrl ?? ""),
  );
}

async function askWhoseKey(named: string): Promise<string> {
  const items = [named, normalizeAddress(usualAddress(DEFAULT_KIND))].map((url) => ({ label: inert(url), url }));
  return (await pick(t("Which address is your stored API key for? It will be sent to no other."), items)).url;
}
