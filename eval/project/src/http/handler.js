import { createHash, timingSafeEqual } from "node:crypto";
import { AppError } from "../lib/errors.js";
import { ROUTES } from "./routes.js";

const STATUS = { invalid: 400, unauthorized: 401, declined: 402, not_found: 404, conflict: 409, unavailable: 503 };
const REMEMBERED_ANSWERS = 1000;

const digest = (text) => createHash("sha256").update(text).digest();

function findRoute(method, path) {
  const [, collection, id, ...rest] = path.split("/");
  const name = `${method} /${[collection, ...(id ? [":id"] : []), ...rest].join("/")}`;
  if (!Object.hasOwn(ROUTES, name)) throw new AppError("not_found", `No such route: ${method} ${path}`);
  return { name, id };
}

/** The names of headers are in lower case, and bodies are parsed JSON. */
export function createHandler(app, { staffKey }) {
  const answers = new Map();

  function authenticate({ authorization = "" }) {
    if (!staffKey || !timingSafeEqual(digest(authorization), digest(`Bearer ${staffKey}`)))
      throw new AppError("unauthorized", "The key is missing or wrong");
  }

  function once(key, work) {
    if (!key) return work();
    if (!answers.has(key)) answers.set(key, work());
    if (answers.size > REMEMBERED_ANSWERS) answers.delete(answers.keys().next().value);
    return answers.get(key);
  }

  function answer({ method, url, headers = {}, body }) {
    authenticate(headers);
    const { pathname, searchParams } = new URL(url, "http://depot");
    const { name, id } = findRoute(method, pathname);
    const call = () => ROUTES[name](app, { id, query: Object.fromEntries(searchParams), body: body ?? {} });
    if (method === "GET") return call();
    const result = once(method === "POST" && headers["idempotency-key"], call);
    app.outbox.deliver();
    return result;
  }

  return (request) => {
    try {
      return { status: 200, body: answer(request) };
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      return { status: STATUS[error.code], body: { error: error.code, message: error.message } };
    }
  };
}
