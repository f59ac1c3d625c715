import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import { Connection } from "../../api/connection.ts";
import { codeOf, PawlError } from "../../errors.ts";
import { SCRIPT_HASH } from "../report/page.ts";
import { routesOf } from "./routes.ts";

const HEADERS = {
  "Content-Security-Policy": [
    "default-src 'none'",
    "style-src 'unsafe-inline'",
    `script-src 'self' ${SCRIPT_HASH}`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; "),
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-store",
};

/** Listens on loopback until it is closed. With port 0 the system picks one. */
export async function serveBoard(cwd: string, env: NodeJS.ProcessEnv, port: number) {
  const connection = new Connection(cwd, env);
  const begin = () => connection.begin("the board", new AbortController().signal);
  const { workspace } = (await begin()).caller();
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening").catch((error: unknown) => {
    const fix = "Give another with --port, or leave that out to get a free one.";
    throw new PawlError("PORT_IN_USE", `The board cannot listen on port ${port} (${codeOf(error)}). ${fix}`);
  });
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const home = `/${randomBytes(24).toString("base64url")}/`;
  const app = new Hono().use(admitOnly(host, home)).route(home, routesOf({ workspace, begin, home }));
  server.on("request", getRequestListener(app.fetch));
  process.once("exit", () => connection.close());
  return { url: `http://${host}${home}`, close: () => server.close().closeAllConnections() };
}

/** A button here runs code. So no other site may press one, by a request of its own or by a name that it points here. */
function admitOnly(host: string, home: string): MiddlewareHandler {
  const secret = Buffer.from(home);
  return async ({ req, header, text }, next) => {
    for (const [name, value] of Object.entries(HEADERS)) header(name, value);
    const given = Buffer.from(req.path).subarray(0, secret.length);
    const hasSecret = given.length === secret.length && timingSafeEqual(given, secret);
    const isOwn = req.header("Host") === host && [undefined, `http://${host}`].includes(req.header("Origin"));
    return hasSecret && isOwn ? next() : text("Use the address that `pawl board` printed.", 403);
  };
}
