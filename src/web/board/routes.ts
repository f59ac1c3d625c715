import { readFileSync } from "node:fs";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { jobsNow, repositoryName, storeVersion } from "../../api/board.ts";
import { type Diff, wholeChange } from "../../api/change.ts";
import type { Call } from "../../api/connection.ts";
import { type KnownDiffs, type ReportData, reportDataOf } from "../../api/report-data.ts";
import { listItems } from "../../api/roadmap.ts";
import { learnSecrets } from "../../api/secrets.ts";
import { currentView, currentViews, viewOf, type Workspace } from "../../api/view.ts";
import { asPawlError, EXIT, type PawlError, usageError } from "../../errors.ts";
import { digest } from "../../text/digest.ts";
import type { FileChange } from "../../text/patch.ts";
import { mapStrings } from "../../text/redact.ts";
import { changeView } from "../report/change.ts";
import { patchOf } from "../report/diff.ts";
import { type Content, html } from "../report/html.ts";
import { stepBody } from "../report/steps.ts";
import { act } from "./actions.ts";
import { homeView } from "./home.ts";
import { describeError } from "./messages.ts";
import { boardPage } from "./page.ts";
import { nowView, stepControls, taskView } from "./task.ts";

export interface Board {
  workspace: Workspace;
  begin(): Promise<Call>;
  /** The path of the first page, which is the secret. */
  home: string;
}

/** Git and the roadmap's files change without a word to the store, so they are read again this often. */
const REREAD_MS = 10_000;
const MOST_FORM_BYTES = 1 << 20;

export function routesOf({ workspace, begin, home }: Board): Hono {
  const version = () => storeVersion(workspace);
  const period = () => Math.floor(workspace.clock.now() / REREAD_MS);
  const reconciledIn = new Map<string, number>();
  const reportOf = reportReader(workspace, version);
  const changeOf = changeReader(workspace);
  const repository = repositoryName(workspace);
  const taskOf = ({ req }: Context) => req.param("task") ?? "";

  /** The browser asks for each live part by the version that it has, and gets only one that is newer. */
  const part = async (context: Context, now: string, render: () => Promise<Content> | Content, page?: string) => {
    const tag = `"${digest(now)}"`;
    if (context.req.header("If-None-Match") === tag) return context.body(null, 304);
    const content = html`${await render()}`;
    const isWhole = page !== undefined && context.req.header("If-None-Match") === undefined;
    const { path } = context.req;
    return context.html(isWhole ? boardPage({ home, repository, task: page, path, tag, content }) : content.text, 200, {
      ETag: tag,
    });
  };

  const overview = async () => {
    const [views] = await Promise.all([currentViews(workspace), learnSecrets(workspace)]);
    const { roadmap } = await begin();
    const items = (await roadmap.read()).exists ? (await listItems(roadmap)).data.items : [];
    return homeView(
      home,
      repository,
      views.map((view) => {
        const caveats = view.caveats.filter(({ kind }) => kind === "broken");
        return mapStrings({ ...view, steps: [], criteria: [], caveats }, workspace.redact);
      }),
      items,
    );
  };

  return new Hono()
    .get("/", (context) => part(context, `${version()} ${period()}`, overview, ""))
    .get("/board.js", ({ body }) =>
      body(readFileSync(new URL("board.js", import.meta.url), "utf8"), 200, { "Content-Type": "text/javascript" }),
    )
    .get("/tasks/:task", async (context) => {
      const task = taskOf(context);
      if (reconciledIn.get(task) !== period() || !context.req.header("If-None-Match"))
        await currentView(workspace, task);
      reconciledIn.set(task, period());
      const view = async () => taskView(home, workspace, await reportOf(task));
      return part(context, version(), view, task);
    })
    .get("/tasks/:task/now", (context) => {
      const view = html`${nowView(jobsNow(workspace, taskOf(context)), workspace.clock.now())}`;
      return part(context, view.text, () => view);
    })
    .get("/tasks/:task/steps/:step", async (context) => {
      const report = await reportOf(taskOf(context));
      const step = report.steps.find(({ anchor }) => anchor === context.req.param("step"));
      if (!step) throw usageError("That step is no longer in the plan.", "STEP_NOT_FOUND");
      const view = html`${stepBody(step, report)}${stepControls(workspace, report, step)}`;
      return part(context, view.text, () => view);
    })
    .get("/tasks/:task/change", (context) => {
      const { path } = context.req;
      const since = context.req.query("since");
      const { version, read } = changeOf(taskOf(context), since);
      const sourceOf = (file: FileChange) => `${path}/${keyOf(file)}${since ? `?since=${since}` : ""}`;
      return part(context, version, async () => changeView(await read(), sourceOf));
    })
    .get("/tasks/:task/change/:file", (context) => {
      const { version, recall } = changeOf(taskOf(context), context.req.query("since"));
      return part(context, version, async () => {
        const { files, notes = [] } = await recall();
        // A page that has not caught up may ask for a file that has changed since.
        const file = files?.find((each) => keyOf(each) === context.req.param("file"));
        const own = notes.filter(({ path }) => path === file?.path);
        return file && patchOf(file, own);
      });
    })
    .post("/actions", bodyLimit({ maxSize: MOST_FORM_BYTES }), async ({ req, json }) =>
      json(await act(await begin(), Object.fromEntries(new URLSearchParams(await req.text())))),
    )
    .onError((thrown, context) => {
      const error = asPawlError(thrown);
      const message = workspace.redact(describeError(error));
      const status = statusOf(error);
      const { req } = context;
      if (req.method !== "GET" || req.header("If-None-Match")) return context.text(message, status);
      // The page asks again by itself, and so comes back once the cause is mended.
      const content = html`<p class="card decision said" role="alert">${message}</p>`;
      const page = { home, repository, task: req.param("task") ?? "", path: req.path, tag: '""', content };
      return context.html(boardPage(page), status);
    });
}

function statusOf({ code, exit }: PawlError) {
  if (code === "INTERNAL") return 500;
  if (code.endsWith("NOT_FOUND")) return 404;
  return exit === EXIT.usage ? 400 : 409;
}

/** Reads a task's report once for each version, however many of its parts are asked for. */
function reportReader(workspace: Workspace, version: () => string): (task: string) => Promise<ReportData> {
  let last: { task: string; version: string; diffs: KnownDiffs; report: Promise<ReportData> } | undefined;
  return (task) => {
    const now = version();
    if (last?.task !== task || last.version !== now) {
      const diffs = last?.task === task ? last.diffs : new Map();
      last = { task, version: now, diffs, report: reportDataOf(workspace, task, diffs) };
    }
    return last.report;
  };
}

/** Reads a task's whole change, and remembers it for the files that the page asks for next. */
function changeReader(workspace: Workspace) {
  let last: { version: string; change: Diff } | undefined;
  return (task: string, since?: string) => {
    const { tip, steps, findings } = viewOf(workspace, task);
    const commented = steps.flatMap(({ anchor, status, comments }) => (comments.length > 0 ? [anchor, status] : []));
    const version = JSON.stringify([task, tip, since, commented, findings]);
    const read = async () => {
      last = { version, change: await wholeChange(workspace, task, since) };
      return last.change;
    };
    return { version, read, recall: () => (last?.version === version ? last.change : read()) };
  };
}

function keyOf({ path, version }: FileChange): string {
  return digest(`${version} ${path}`);
}
