import * as z from "zod";
import { ROLE_TABLE, type Role, SIZES } from "./roles.ts";

export function resultSchema(role: Role): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(ROLE_TABLE[role].result);
  return schema;
}

/** Results are read leniently, field by field. A verdict alone must be exact: "not approved" is no approval. */
const prose = z.string().catch("");
const lines = z
  .preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.unknown()))
  .catch([])
  .transform((items) =>
    items.map((item) => (typeof item === "string" ? item : JSON.stringify(item))).filter((item) => item.trim()),
  );

/** One bad entry does not lose the others, and a lone entry needs no list. */
const entries = <Entry>(entry: z.ZodType<Entry>) =>
  z
    .unknown()
    .optional()
    .transform((value) =>
      [value].flat().flatMap((each): Entry[] => {
        const { success, data } = entry.safeParse(each);
        return success ? [data] : [];
      }),
    );

const result = z.object({
  summary: prose,
  plan: prose,
  verdict: prose,
  commit_message: prose,
  size: z.enum(SIZES).optional().catch(undefined),
  research: z.boolean().optional().catch(undefined),
  questions: lines,
  findings: lines,
  assumptions: lines,
  upheld: lines,
  reproduce: entries(z.string().trim().min(1)),
  demos: entries(z.object({ criterion: prose, command: z.string().trim().min(1) })),
  setup: lines,
  checks: lines,
  disputes: z.array(z.object({ command: z.string(), reason: prose })).catch([]),
});

export type AgentResult = z.infer<typeof result>;

export function readResult(value: unknown): AgentResult {
  return result.safeParse(value).data ?? result.parse({});
}

export function isVerdictOf(role: Role, verdict: string): boolean {
  return ROLE_TABLE[role].result.safeParse({ verdict }).success && "verdict" in ROLE_TABLE[role].result.shape;
}
