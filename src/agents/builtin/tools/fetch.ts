import { lookup } from "node:dns/promises";
import { BlockList, type LookupFunction } from "node:net";
import { type HtmlToTextOptions, htmlToText } from "html-to-text";
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import * as z from "zod";
import { proxyFor } from "../proxy.ts";
import type { ToolContext } from "./context.ts";
import { defineTool } from "./tool.ts";

const TIMEOUT_MS = 30_000;
const MOST_CHARS = 1_000_000;
const MOST_REDIRECTS = 5;
const HEADERS = { "user-agent": "pawl", accept: "text/markdown, text/plain;q=0.9, text/html;q=0.8, */*;q=0.1" };
const AS_TEXT: HtmlToTextOptions = {
  wordwrap: false,
  limits: { maxDepth: 200 },
  selectors: [
    ...["img", "svg", "noscript"].map((selector) => ({ selector, format: "skip" })),
    ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
    { selector: "tr", format: "block" },
    ...["th", "td"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
  ],
};

const NOT_PUBLIC = new BlockList();
for (const range of [
  ...["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"],
  ...["192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3", "::/127", "64:ff9b::/96", "fc00::/7", "fe80::/10", "ff00::/8"],
]) {
  const [address = "", bits] = range.split("/");
  NOT_PUBLIC.addSubnet(address, Number(bits), address.includes(":") ? "ipv6" : "ipv4");
}

export const fetchPage = defineTool({
  description: "Fetches a web page, as text.",
  input: z.object({ url: z.url({ protocol: /^https?$/ }) }),
  async run(input, context) {
    const signal = AbortSignal.any([context.signal, AbortSignal.timeout(TIMEOUT_MS)]);
    let url = new URL(input.url);
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const dispatcher = await routeTo(url, context.hosts);
      try {
        const response = await request(url, { dispatcher, signal, headers: HEADERS });
        const { statusCode, headers, body } = response;
        // A body that is left unread reports that as an error.
        body.on("error", () => {});
        if (statusCode < 300) return { text: context.outputs.cut(await textOf(response)) || "(The page is empty.)" };
        if (statusCode >= 400 || !headers.location) throw new Error(`${url} answered ${statusCode}.`);
        url = new URL(String(headers.location), url);
      } finally {
        await dispatcher.destroy();
      }
    }
    throw new Error(`${input.url} redirects too often.`);
  },
});

/** With a list of hosts, only those are fetched. Without one, any host is, unless its address is not public. */
async function routeTo(url: URL, hosts: ToolContext["hosts"]): Promise<Dispatcher> {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const isListed = Array.isArray(hosts) && hosts.some((listed) => listed.toLowerCase() === host);
  if (Array.isArray(hosts) && !isListed) throw new Error(`Only these hosts may be fetched: ${hosts.join(", ")}.`);
  const proxy = proxyFor(url);
  if (proxy && isListed) return new ProxyAgent(proxy);
  // Behind a proxy, this machine may be unable to look public names up.
  const addresses = await lookup(host, { all: true }).catch((error) => (proxy ? [] : Promise.reject(error)));
  if (!isListed && addresses.some(({ address, family }) => NOT_PUBLIC.check(address, family === 6 ? "ipv6" : "ipv4")))
    throw new Error(`${host} is not a public address, so it may not be fetched.`);
  if (proxy) return new ProxyAgent(proxy);
  // The connection goes to the addresses that were checked, whatever a second look-up would say.
  const pinned: LookupFunction = (_, { all }, callback) =>
    all ? callback(null, addresses) : callback(null, addresses[0]?.address ?? "", addresses[0]?.family);
  return new Agent({ connect: { lookup: pinned } });
}

async function textOf(response: Dispatcher.ResponseData): Promise<string> {
  const type = String(response.headers["content-type"] ?? "text/plain");
  if (!/^text\/|json|xml|javascript|yaml/.test(type)) throw new Error(`That is ${type}, and not text.`);
  let body = "";
  for await (const chunk of response.body.setEncoding("utf8")) {
    body += chunk;
    if (body.length > MOST_CHARS) break;
  }
  return type.includes("html") ? htmlToText(body, AS_TEXT) : body;
}
