import { createServer } from "node:http";
import { text } from "node:stream/consumers";

async function respond(handle, request) {
  let body;
  try {
    body = JSON.parse((await text(request)) || "{}");
  } catch {
    return { status: 400, body: { error: "invalid", message: "The body is not JSON" } };
  }
  try {
    return handle({ method: request.method, url: request.url, headers: request.headers, body });
  } catch (error) {
    console.error(error);
    return { status: 500, body: { error: "internal", message: "Something went wrong" } };
  }
}

export function serve(handle, port) {
  const server = createServer(async (request, response) => {
    const { status, body } = await respond(handle, request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  return server.listen(port, "127.0.0.1");
}
