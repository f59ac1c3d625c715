import type { LanguageModel, Tool } from "ai";
import { Agent, type Dispatcher, ProxyAgent, fetch as undiciFetch } from "undici";
import { proxyFor } from "../proxy.ts";
import type { Endpoint } from "./endpoint.ts";

// The SDK would print its warnings, some on stdout, where they would break `--json`.
globalThis.AI_SDK_LOG_WARNINGS = false;

/** Given no key, an SDK would look for one in Pawl's own environment. */
const NO_KEY = "none";
/** A model may think in silence for longer than the usual five minutes. `limits.silence_minutes` is the limit. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const ZAI_SEARCH = {
  type: "web_search",
  web_search: { enable: true, search_engine: "search-prime", search_result: true },
};

const dispatchers = new Map<string | null, Dispatcher>();

function senderFor(url: string): typeof fetch {
  const uri = proxyFor(new URL(url));
  const dispatcher = dispatchers.get(uri) ?? (uri ? new ProxyAgent({ uri, ...NO_TIMEOUTS }) : new Agent(NO_TIMEOUTS));
  dispatchers.set(uri, dispatcher);
  return (target, { method, headers, signal, body } = {}) => {
    // Cutting text can split a character in two, and providers refuse the half. JSON escapes only such halves.
    const whole = String(body).replace(/\\(?:\\|(ud[89a-f]..))/g, (sequence, half) => (half ? "\ufffd" : sequence));
    const init = { method, headers: headers as Record<string, string>, signal, body: whole, dispatcher };
    return undiciFetch(String(target), init) as unknown as Promise<Response>;
  };
}

export interface Sdk {
  model: LanguageModel;
  /** The tools that the provider runs itself. */
  ownTools: Record<string, Tool>;
}

/** Loads only the SDK that the endpoint needs. With `searches`, the provider's own web search is turned on. */
export async function connect({ provider, id, url, key }: Endpoint, searches: boolean): Promise<Sdk> {
  const access = { baseURL: url, apiKey: key ?? NO_KEY, fetch: senderFor(url) };
  const sdk = (model: LanguageModel, search: unknown) => ({
    model,
    ownTools: searches ? (search as Sdk["ownTools"]) : {},
  });
  switch (provider) {
    case "anthropic": {
      const anthropic = (await import("@ai-sdk/anthropic")).createAnthropic(access);
      return sdk(anthropic(id), { web_search: anthropic.tools.webSearch_20250305({ maxUses: 3 }) });
    }
    case "openai": {
      const openai = (await import("@ai-sdk/openai")).createOpenAI(access);
      return sdk(openai.responses(id), { web_search: openai.tools.webSearch({}) });
    }
    case "google": {
      const google = (await import("@ai-sdk/google")).createGoogleGenerativeAI(access);
      return sdk(google(id), { google_search: google.tools.googleSearch({}) });
    }
    case "zai":
    case "openai-compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      const transformRequestBody = (body: object) => (searches ? { ...body, tools: [ZAI_SEARCH] } : body);
      const options = { ...access, name: provider, apiKey: key, includeUsage: true, transformRequestBody };
      return sdk(createOpenAICompatible(options)(id), {});
    }
  }
}
