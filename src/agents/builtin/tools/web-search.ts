import * as z from "zod";
import { bullets } from "../../../text/markdown.ts";
import { defineTool } from "./tool.ts";

const SYSTEM =
  "Search the web to answer the question. Give the facts that you find, each with the address of its source.";

/**
 * The provider searches in a call of its own. Not every model can mix its search with other tools, and the pages that
 * it reads stay out of the job's context.
 */
export const webSearch = defineTool({
  description: "Searches the web, and gives an answer with its sources.",
  input: z.object({ question: z.string().min(1) }),
  async run({ question }, { model, outputs }) {
    const answer = await model.ask({
      system: { role: "system", content: SYSTEM },
      tools: [],
      messages: [{ role: "user", content: question }],
      searches: true,
    });
    if (answer.kind !== "reply")
      throw new Error(`The search failed: ${"reason" in answer ? answer.reason : "the budget is spent"}`);
    return { text: outputs.cut(`${answer.text}\n\n${bullets(answer.sources)}`.trim()) || "Nothing was found." };
  },
});
