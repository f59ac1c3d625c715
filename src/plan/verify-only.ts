import type { Step } from "./plan.ts";

const CHECKPOINT = /^(?:(?:final|integration) )?checkpoint(?: \d+)?(?:$|:| [-–—(])|\(verification only\)/i;
const CHECKS_PASS =
  /^(?:verify|ensure|confirm|check) (?:that )?(?:(?:all|the|full|existing|unit|test) ){0,4}(?:tests|checks|suite|build|everything) (?:still )?(?:pass|passes|succeeds|works)\.?$/i;
const ABOUT_CHECKING =
  /^(?:(?:final|full|integration|end-to-end|manual|smoke|testing|tests?|verification|verify|validation|checks?|and|&|qa)(?: |$)){1,6}$/i;
const CHECKS =
  /^\W{0,4}(?:(?:T\d+|Step \d+|[\d.]+)\W{1,4})?(?:run|verify|confirm|check that|ensure (?:that )?all tests)\b/i;

/** A plain bullet that tells the coder to make something. */
const ORDERS_WORK =
  /^[ \t]*[-*+] (?:add|create|generate|write|implement|update|remove|delete|document|execute|clean|refactor|move|rename)\b/im;

/**
 * Whether a step has nothing to build. The test is narrow, because such a step gets no coder while its checks pass:
 * "Verify email addresses" and "Validation" are features.
 */
export function onlyVerifies({
  title,
  commit,
  tasks,
  body = "",
}: Pick<Step, "title" | "commit" | "tasks"> & { body?: string }): boolean {
  const onlyChecks = tasks.every(({ text }) => CHECKS.test(text) && !/\b(?:and|then) (?:fix|add|update)\b/i.test(text));
  if (commit !== null || !onlyChecks || ORDERS_WORK.test(body)) return false;
  if (CHECKPOINT.test(title) || CHECKS_PASS.test(title) || /^final verification$/i.test(title)) return true;
  return tasks.length > 0 && ABOUT_CHECKING.test(title);
}
