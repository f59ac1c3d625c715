import * as z from "zod";
import { agentTable } from "../agents/kinds.ts";
import { count, text, texts, variable, variables } from "../agents/settings.ts";
import { ROLES } from "../roles/roles.ts";

const amount = z.number().positive();

function isBranchPrefix(prefix: string): boolean {
  const isName = (part: string) => /^[\p{L}\p{N}_][\p{L}\p{N}_.+@-]*$/u.test(part) && !part.endsWith(".lock");
  return `${prefix}x`.split("/").every(isName) && !prefix.includes("..") && !prefix.startsWith("refs/");
}

export const fileSchema = z.strictObject({
  checks: texts.optional(),
  final_checks: texts.default([]),
  setup: texts.optional(),
  copy: texts.optional(),
  allow: texts.default([]),
  env: variables.default([]),
  writable: texts.default([]),
  /** True insists on one. By default one is used where there is one. */
  sandbox: z.boolean().optional(),
  protect: texts.default([]),
  test_reports: texts.default([]),
  proof: z.boolean().default(true),
  jobs: count.default(4),
  check_jobs: count.optional(),
  target: text.optional(),
  branch_prefix: z
    .string()
    .refine(isBranchPrefix, 'must be how a branch\'s name may begin, such as "pawl/" or "ada/feature-"')
    .default("pawl/"),
  squash: z.boolean().default(false),
  /** A line for `sh`, or a program and its arguments. */
  notify: z.union([text, texts.min(1)]).optional(),
  limits: z
    .strictObject({
      attempts: count.default(5),
      escalate_after: count.optional(),
      cost_usd: z.number().min(0).default(50),
      tokens: count.default(200_000_000),
      job_minutes: amount.default(60),
      step_minutes: amount.default(180),
      silence_minutes: amount.default(20),
      wait_hours: z.number().min(0).default(12),
      revisions: z.int().min(0).default(3),
      follow_rounds: z.int().min(0).default(10),
      follow_hours: amount.default(336),
    })
    .prefault({}),
  github: z
    .strictObject({
      /** The apps whose comments are obeyed, as those of people with write access are. */
      bots: texts.default([]),
      merge_method: z.enum(["merge", "squash", "rebase"]).optional(),
      poll_seconds: amount.default(60),
    })
    .prefault({}),
  agents: z.record(z.string(), agentTable).default({}),
  roles: z.partialRecord(z.enum(["default", ...ROLES]), texts).default({}),
  /** For each role, a file whose text is added to its prompt. */
  instructions: z.partialRecord(z.enum(ROLES), text).default({}),
  temporal: z
    .strictObject({
      address: text.optional(),
      namespace: text.optional(),
      task_queue: text.optional(),
      /** The git remote through which code travels. */
      remote: text.optional(),
      tls: z.boolean().optional(),
      tls_ca_file: text.optional(),
      tls_cert_file: text.optional(),
      tls_key_file: text.optional(),
      api_key_env: variable.optional(),
      /** How long a worker may be silent before its jobs move to another. */
      heartbeat_seconds: z.number().min(1).optional(),
      /** How long a run waits while there is no worker, or no server. */
      wait_minutes: amount.optional(),
    })
    .optional(),
});

export type ConfigFile = z.infer<typeof fileSchema>;
export type { AgentConfig } from "../agents/kinds.ts";
