import type * as vscode from "vscode";

const KEYS = "taskverify.apiKeys";
/** Version 0.1 kept one key here, and sent it to whichever endpoint was set. */
const UNBOUND_KEY = "taskverify.anthropicApiKey";
const DOUBTFUL = "perhaps ";

/** The stored API keys, each under the address that it was entered for. */
export class Keys {
  constructor(private readonly secrets: Pick<vscode.SecretStorage, "get" | "store" | "delete">) {}

  async get(address: string): Promise<string | undefined> {
    return (await this.read()).get(normalizeAddress(address));
  }

  async addresses(): Promise<string[]> {
    return [...(await this.read()).keys()].map((address) => address.replace(DOUBTFUL, ""));
  }

  store(address: string, key: string): Promise<void> {
    return this.change((keys) => keys.set(normalizeAddress(address), key));
  }

  remove(address: string): Promise<void> {
    return this.change((keys) => keys.delete(address) || keys.delete(DOUBTFUL + address));
  }

  /**
   * Takes over a key that was stored with no address. With an endpoint `named` in the settings, it may be that
   * endpoint's or Anthropic's, so it goes to neither until the person has said which.
   */
  async adoptUnbound(usual: string, named: string | undefined): Promise<void> {
    const key = await this.secrets.get(UNBOUND_KEY);
    if (!key) return;
    const isPlain = named === undefined || isSameAddress(named, usual);
    await this.change((keys) => keys.set(isPlain ? normalizeAddress(usual) : DOUBTFUL + normalizeAddress(named), key));
    await this.secrets.delete(UNBOUND_KEY);
  }

  /** Has the person say whose the doubtful key is, if there is one. A key that was entered since is kept. */
  async settleDoubt(askAddress: (named: string) => Promise<string>): Promise<void> {
    const [place, key] = [...(await this.read())].find(([address]) => address.startsWith(DOUBTFUL)) ?? [];
    if (!place || !key) return;
    const address = normalizeAddress(await askAddress(place.replace(DOUBTFUL, "")));
    await this.change((keys) => keys.set(address, keys.get(address) ?? key).delete(place));
  }

  private async read(): Promise<Map<string, string>> {
    return new Map(JSON.parse((await this.secrets.get(KEYS)) ?? "[]"));
  }

  private async change(edit: (keys: Map<string, string>) => unknown): Promise<void> {
    const keys = await this.read();
    edit(keys);
    await this.secrets.store(KEYS, JSON.stringify([...keys]));
  }
}

export function isSameAddress(a: string, b: string): boolean {
  return normalizeAddress(a) === normalizeAddress(b);
}

/** The scheme, port and path all count, since one gateway may serve each customer under a path. A login is left out. */
export function normalizeAddress(address: string): string {
  if (!URL.canParse(address)) return address;
  const { protocol, host, pathname } = new URL(address);
  return `${protocol}//${host}${pathname.replace(/\/+$/, "")}`;
}
