import { tipOf } from "../../git/branches.ts";
import { type Finding, messagesOf } from "../../proof/finding.ts";
import { listSteps } from "../../store/steps.ts";
import { bullets } from "../../text/markdown.ts";
import { mapStrings } from "../../text/redact.ts";
import { forkPoint } from "../briefing.ts";
import type { JobServices } from "../context.ts";
import { openGate } from "./gate.ts";

type Services = Pick<JobServices, "driver" | "repository" | "env" | "config">;

/** The secrets in what one agent's commit adds to `bases`. */
export async function secretsInCommit(services: Services, commit: string, bases: string[]): Promise<Finding[]> {
  return (await openGate(services, services.config)).judge([commit], bases);
}

/** The secrets in the task's own commits, and in `unlanded`, that no person has let through. */
export async function secretsInTask(services: Services, unlanded: string[] = []): Promise<Finding[]> {
  const { db, taskId, task } = services.driver;
  const { tip, following, accepted = [] } = task.record;
  const approved = listSteps(db, taskId)
    .flatMap(({ record }) => (record.overridden.length > 0 && record.proof?.findings) || [])
    .flatMap(({ digests = [] }) => digests);
  const [gate, fork] = await Promise.all([openGate(services, services.config), forkPoint(services)]);
  const bases = [fork, following?.pushed ?? [], (await tipOf(services.repository.git, task.target)) ?? []].flat();
  const findings = await gate.judge([tip, ...unlanded], bases, approved);
  return findings.filter(({ message }) => !accepted.includes(message));
}

/**
 * The makings of a title, a body or a reply, as the forge may have them. Unlike the log, they show no secret that the
 * plan quotes. This comes before any text is escaped or cut, after which a secret would not be known.
 */
export async function publishable<Data>(services: JobServices, data: Data): Promise<Data> {
  const gate = await openGate(services, services.config);
  return mapStrings(await gate.hide(data, [services.driver.task.base]), services.redact);
}

/** What a coder is told of the secrets in its change. Empty if there is none. */
export function secretsToRemove(findings: Finding[]): string {
  if (findings.length === 0) return "";
  const advice =
    "Take these secrets out. Read each from the environment, and write a placeholder where an example is needed.";
  const reword = findings.some(isOutsideFiles)
    ? " Give another `commit_message` in your result if that holds one."
    : "";
  return `${advice}${reword}\n\n${bullets(messagesOf(findings))}`;
}

export function isOutsideFiles({ kind, file }: Finding): boolean {
  return kind === "secret" && file === null;
}
