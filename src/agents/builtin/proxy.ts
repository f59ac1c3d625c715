import { getProxyForUrl } from "proxy-from-env";

/** The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for a URL. This machine's own servers need none. */
export function proxyFor(url: URL): string | null {
  const proxy = isLoopback(url) ? "" : getProxyForUrl(url.href);
  // ALL_PROXY may name a SOCKS proxy, which cannot be used.
  return /^https?:/.test(proxy) ? proxy : null;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
}
