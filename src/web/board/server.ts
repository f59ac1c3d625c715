import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import { keepAddress, lastAddress, newSecret } from "../../api/board-address.ts";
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

/** Listens on loopback until it is closed. Without a port it takes the last one, or else any that is free. */
export async function serveBoard(cwd: string, env: NodeJS.ProcessEnv, given?: number) {
  const connection = new Connection(cwd, env);
  const begin = () => connection.begin("the board", new AbortController().signal);
  const { workspace } = (await begin()).caller();
  const last = lastAddress(workspace);
  const server = await (given === undefined ? listen(last.port).catch(() => listen(0)) : listen(given));
  const { port } = server.address() as AddressInfo;
  // Whatever has the last port now may have been sent the last secret, by a page that was left open.
  const secret = port === last.port ? last.secret : newSecret();
  keepAddress(workspace, { port, secret });
  const [host, home] = [`127.0.0.1:${port}`, `/${secret}/`];
  const app = new Hono().use(admitOnly(host, home)).route(home, routesOf({ workspace, begin, home }));
  server.on("request", getRequestListener(app.fetch));
  process.once("exit", () => connection.close());
  return { url: `http://${host}${home}`, close: () => server.close().closeAllConnections() };
}

async function listen(port: number): Promise<Server> {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening").catch((error: unknown) => {
    const fix = "Give another with --port, or leave that out to get a free one.";
    throw new PawlError("PORT_IN_USE", `The board cannot listen on port ${port} (${codeOf(error)}). ${fix}`);
  });
  return server;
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
