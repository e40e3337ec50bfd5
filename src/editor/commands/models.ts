import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { type Choice, DEFAULT_KIND, findKind, KINDS, type Kind, type Offer, usualAddress } from "../../workflow";
import { editorModels } from "../chat";
import { isSameAddress, normalizeAddress } from "../keys";
import { inOwnLanguage } from "../rows/core-messages";
import { joined } from "../rows/tree-row";
import type { Services } from "../services";
import { inert, notify } from "../ui";
import { textSetting, type Verifiers } from "../verifiers";
import { ask, pick } from "./choices";

/** Asks for the key of the endpoint in use. With a verifier that takes no key, it switches to Anthropic's. */
export async function setApiKey({ verifiers }: Services): Promise<void> {
  const now = await verifiers.settle().catch(() => undefined);
  if (now?.options.baseUrl) return askKey(verifiers, findKind(now.kind), now.options.baseUrl);
  await askKey(verifiers, DEFAULT_KIND, usualAddress(DEFAULT_KIND));
  if (verifiers.named !== "auto") await verifiers.choose(DEFAULT_KIND.name);
}

export async function clearApiKey({ verifiers: { keys } }: Services): Promise<void> {
  const stored = (await keys.addresses()).map((address) => ({ label: inert(address), address }));
  const chosen = stored.length > 1 ? await pick(t("Remove the key for which address?"), stored) : stored[0];
  if (chosen) await keys.remove(chosen.address);
  notify("info", t("The stored key is removed."));
}

export async function useClaudeCode({ verifiers }: Services): Promise<void> {
  if (verifiers.named !== "claude-code") await verifiers.choose("claude-code");
}

export async function chooseVerifier({ verifiers }: Services): Promise<void> {
  const [models, now] = await Promise.all([editorModels(), verifiers.settle().catch(() => undefined)]);
  const offers = KINDS.flatMap((kind) => kind.offers(models).map((offer) => ({ ...offer, kind })));
  const items = offers.flatMap((offer, index): (vscode.QuickPickItem & { take?(): Promise<void> })[] => {
    const isTaken = now !== undefined && isInUse(offer.kind, offer, now);
    const item = {
      label: `$(${offer.icon}) ${inert(translate(offer.label))}`,
      description: joined([inert(offer.description ?? ""), isTaken && t("in use")]),
      detail: translate(offer.detail) || undefined,
      take: () => take(verifiers, offer.kind, offer, isTaken ? now.options.model : undefined),
    };
    const heading = { label: translate(offer.group), kind: vscode.QuickPickItemKind.Separator };
    return offer.group?.message === offers[index - 1]?.group?.message ? [item] : [heading, item];
  });
  await (await pick(t("Who should verify?"), items)).take?.();
}

function isInUse(kind: Kind, { sets = {}, asks }: Offer, { kind: name, options }: Required<Choice>): boolean {
  if (kind.name !== name) return false;
  if (asks) return (asks === "endpoint") === (textSetting("baseUrl") !== undefined);
  return Object.entries(sets).every(([setting, value]) => options[setting] === value);
}

/** `model` is the one that the person named for this same offer, which is still their choice. */
async function take(
  verifiers: Verifiers,
  kind: Kind,
  { sets, asks, example = "" }: Offer,
  model?: string,
): Promise<void> {
  if (asks === "endpoint") return useEndpoint(verifiers, kind, example, model);
  if (asks === "key" && !(await verifiers.keys.get(usualAddress(kind))))
    await askKey(verifiers, kind, usualAddress(kind));
  await verifiers.choose(kind.name, { model, ...sets });
}

async function useEndpoint(verifiers: Verifiers, kind: Kind, example: string, lastModel?: string): Promise<void> {
  const baseUrl = await ask(t("The endpoint's base URL"), {
    value: ([kind.name, "auto"].includes(verifiers.named) && textSetting("baseUrl")) || example,
    prompt: t("Only a key that you enter for this address is sent to it."),
    validateInput: (text) =>
      /^https?:\/\/\S+$/.test(text.trim()) ? undefined : t("Write it in full, as in {0}.", example),
  });
  const model = await ask(t("The model's name at that endpoint"), { value: lastModel });
  await verifiers.choose(kind.name, { baseUrl, model });
  if ((await verifiers.settle()).options.apiKey) return;
  notify("info", t("{0} is asked with no API key. Set one if it needs one.", normalizeAddress(baseUrl)), {
    [t("Set API Key")]: ["taskverify.setApiKey"],
  });
}

async function askKey({ keys }: Verifiers, kind: Kind, address: string): Promise<void> {
  const shown = normalizeAddress(address);
  const vendors = isSameAddress(address, usualAddress(kind)) && kind.offers([]).find(({ asks }) => asks === "key");
  const key = await ask(vendors ? translate(vendors.label) : t("API key for {0}", shown), {
    password: true,
    prompt: inert(t("It is kept in the editor's secret storage, and sent only to {0}.", shown)),
  });
  await keys.store(address, key);
  notify("info", t("The key is stored. Verifications are now paid for by its account."));
}

function translate(text: Offer["label"] = ""): string {
  return typeof text === "string" ? text : inOwnLanguage(text.message, text.phrase);
}
