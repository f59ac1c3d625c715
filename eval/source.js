// What the evaluation needs of Pawl's source, to run an agent without the rest of Pawl.
export { whoPays } from "../src/agents/billing.ts";
export { createAgent } from "../src/agents/create.ts";
export { KNOWN_CLIENTS } from "../src/agents/kinds.ts";
export { keyNamesOf, whyMissing } from "../src/agents/roster.ts";
export { parseConfig } from "../src/config/parse.ts";
export { decode } from "../src/plan/encoding.ts";
