// The keys of an [agents.<name>] table in pawl.toml, for each kind of agent.
import * as z from "zod";
import { ROLES, type Role } from "../roles/roles.ts";

export const text = z.string().trim().min(1);
export const texts = z.array(text);
export const count = z.int().positive();
export const variable = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, and never the key itself");
export const variables = z.array(
  z.string().regex(/^[A-Za-z_*][\w*]*$/, "takes the names of variables, such as DATABASE_URL or AWS_*, and no values"),
);

/** Dollars for a million tokens. */
const price = z.strictObject({
  input: z.number().min(0),
  output: z.number().min(0),
  cached_input: z.number().min(0).optional(),
});

const effort = z.enum(["low", "medium", "high"]);
/** How hard the model thinks: in every role, and in some. */
const efforts = z.strictObject({
  effort: effort.optional(),
  efforts: z.partialRecord(z.enum(ROLES), effort).optional(),
});

/** An agent that is a program of its own may need more of the user's variables than its provider's. */
const program = efforts.extend({ env: variables.optional() });

export const commandSettings = program.extend({ command: z.array(z.string()).min(1) });

export const clientSettings = program.extend({
  /** The program and its first arguments, where that is not the client's usual name on PATH. */
  command: texts.min(1).optional(),
  args: z.array(z.string()).optional(),
  model: text.optional(),
  /** Used where the client gives no cost of its own. */
  price: price.optional(),
  /** Lets a coder run any command without asking. Roles that may not edit stay read-only. */
  bypass_permissions: z.boolean().optional(),
});

export const acpSettings = clientSettings.extend({ command: texts.min(1) });

export const builtinSettings = efforts.extend({
  model: text,
  /** Another model for some roles. */
  models: z.partialRecord(z.enum(ROLES), text).optional(),
  base_url: z.url().optional(),
  api_key_env: variable.optional(),
  endpoint: z.enum(["general", "coding"]).optional(),
  /** Whether `model` can see images, where Pawl would guess wrongly. */
  vision: z.boolean().optional(),
  vision_model: text.optional(),
  vision_base_url: z.url().optional(),
  vision_api_key_env: variable.optional(),
  context_tokens: count.optional(),
  max_output_tokens: count.optional(),
  max_turns: count.optional(),
  price: price.optional(),
  /** Lets the researcher fetch pages: from any public host, or only from these. */
  fetch: z.union([z.boolean(), texts.min(1)]).optional(),
  /** Lets the researcher use the provider's own web search. */
  web_search: z.boolean().optional(),
  /** True insists on one. By default one is used where there is one. */
  sandbox: z.boolean().optional(),
});

export type CommandSettings = z.infer<typeof commandSettings>;
export type ClientSettings = z.infer<typeof clientSettings>;
export type AcpSettings = z.infer<typeof acpSettings>;
export type BuiltinSettings = z.infer<typeof builtinSettings>;
export type Price = z.infer<typeof price>;
export type Effort = z.infer<typeof effort>;

export function effortFor(settings: z.infer<typeof efforts>, role: Role): Effort | undefined {
  return settings.efforts?.[role] ?? settings.effort;
}
