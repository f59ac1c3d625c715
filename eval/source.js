// What the evaluation needs of Pawl's source, to run an agent without the rest of Pawl.
export { whoPays } from "../src/agents/billing.ts";
export { createAgent } from "../src/agents/create.ts";
export { KNOWN_CLIENTS } from "../src/agents/kinds.ts";
export { keyNamesOf, whyMissing } from "../src/agents/roster.ts";
export { variablesFor } from "../src/agents/variables.ts";
export { parseConfig } from "../src/config/parse.ts";
export { decode } from "../src/plan/encoding.ts";
export { Boundary } from "../src/system/boundary/boundary.ts";
export { tempFolderOf, tempLinkOf } from "../src/system/boundary/temp.ts";
export { findSandbox } from "../src/system/sandbox.ts";
