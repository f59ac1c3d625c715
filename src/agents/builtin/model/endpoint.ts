// This module is on the path of every command that chooses agents, so it imports no SDK.

import { didYouMean } from "../../../text/nearest.ts";
import type { BuiltinSettings } from "../../settings.ts";

export type Settings = BuiltinSettings;

const PROVIDERS = {
  anthropic: { keys: ["ANTHROPIC_API_KEY"], url: "https://api.anthropic.com/v1", urlVariable: "ANTHROPIC_BASE_URL" },
  openai: { keys: ["OPENAI_API_KEY"], url: "https://api.openai.com/v1", urlVariable: "OPENAI_BASE_URL" },
  google: {
    keys: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    url: "https://generativelanguage.googleapis.com/v1beta",
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
  },
  zai: { keys: ["ZAI_API_KEY"], url: "https://api.z.ai/api/paas/v4", urlVariable: "ZAI_BASE_URL" },
  "openai-compatible": { keys: [], url: null, urlVariable: null },
};
const ZAI_CODING_URL = "https://api.z.ai/api/coding/paas/v4";

export type Provider = keyof typeof PROVIDERS;

/** One model, and how to reach it. */
export interface Endpoint {
  provider: Provider;
  id: string;
  url: string;
  /** Undefined for a server that needs none. */
  key: string | undefined;
  /** The variable that holds the key, or that would. */
  keyName: string | undefined;
  /** False on a subscription, and at a server of your own that takes no key. */
  billed: boolean;
}

export interface Unreachable {
  fault: string;
}

/** `base_url` and `api_key_env` belong to the provider of `model`, so that no key goes to another's server. */
export function textEndpoint(settings: Settings, name: string, env: NodeJS.ProcessEnv): Endpoint | Unreachable {
  return locate(name, { ...sharedWith(name, settings), endpoint: settings.endpoint }, env, "");
}

export function visionEndpoint(settings: Settings, name: string, env: NodeJS.ProcessEnv): Endpoint | Unreachable {
  const { vision_base_url: url, vision_api_key_env: keyName, endpoint } = settings;
  const shared = url && url !== settings.base_url ? { base_url: url } : sharedWith(name, settings);
  return locate(name, { ...shared, ...(keyName && { api_key_env: keyName }), endpoint }, env, "vision_");
}

/** Why one of an agent's text models cannot be called, or null. */
export function whyUnreachable(settings: Settings, env: NodeJS.ProcessEnv): string | null {
  if (settings.web_search && (settings.models?.researcher ?? settings.model).startsWith("openai-compatible:"))
    return "`web_search` needs a provider that has a search of its own, and openai-compatible has none";
  const names = [settings.model, ...Object.values(settings.models ?? {})];
  return names.map((name) => textEndpoint(settings, name, env)).find((found) => "fault" in found)?.fault ?? null;
}

type Place = Pick<Settings, "base_url" | "api_key_env" | "endpoint">;

function sharedWith(name: string, { model, base_url, api_key_env }: Settings): Place {
  return name.split(":")[0] === model.split(":")[0] ? { base_url, api_key_env } : {};
}

const isWebAddress = (url: string): boolean => /^https?:\/\//i.test(url) && URL.canParse(url);

function findKey(names: readonly string[], env: NodeJS.ProcessEnv) {
  const keyName = names.find((name) => env[name]) ?? names[0];
  return { keyName, key: (keyName && env[keyName]?.trim()) || undefined };
}

function locate(name: string, place: Place, env: NodeJS.ProcessEnv, prefix: string): Endpoint | Unreachable {
  const [provider = "", ...rest] = name.split(":");
  const id = rest.join(":");
  if (!isProvider(provider) || !id) return misspelt(name, id && provider);
  const { keys, urlVariable, url: usual } = PROVIDERS[provider];
  const custom = place.base_url ?? (urlVariable && env[urlVariable]);
  const url = custom || (isSubscription(provider, place) ? ZAI_CODING_URL : usual);
  if (!url) return { fault: `${name} needs a \`${prefix}base_url\` in pawl.toml` };
  if (!isWebAddress(url)) return { fault: `"${url}" is not an http or https URL` };

  const { key, keyName } = findKey(place.api_key_env ? [place.api_key_env] : keys, env);
  if (!key && (place.api_key_env || !custom)) return { fault: `the variable ${keyName} is not set` };
  const billed = !isSubscription(provider, place, url) && (key !== undefined || provider !== "openai-compatible");
  return { provider, id, url: versioned(provider, url.replace(/\/+$/, "")), key, keyName, billed };
}

function isProvider(name: string): name is Provider {
  return Object.hasOwn(PROVIDERS, name);
}

/** The vendors' own clients take a URL without the API's version, and the SDK takes one with it. Both work here. */
function versioned(provider: Provider, url: string): string {
  if (/\/v\d\w*$/.test(url)) return url;
  if (provider === "google") return `${url}/v1beta`;
  return provider === "anthropic" || (provider === "openai" && new URL(url).pathname === "/") ? `${url}/v1` : url;
}

function misspelt(name: string, provider: string): Unreachable {
  const known = Object.keys(PROVIDERS);
  const hint = provider && didYouMean(provider, known);
  return {
    fault: `the model "${name}" must be written <provider>:<model>, with one of ${known.join(", ")}${hint && `.${hint}`}`,
  };
}

function isSubscription(provider: string, { endpoint }: Place, url = ""): boolean {
  return provider === "zai" && (endpoint === "coding" || url.includes("/coding/"));
}
