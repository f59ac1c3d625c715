// The wire formats of the four model APIs. Each reads a request into parts, and writes a reply as server-sent events.
// A part is `{text}` from the user, `{result}` from a tool, or `{image}`. The events come in two lists, and
// the first stops halfway through the reply.

export const USAGE = { input: 1000, output: 50 };

const blocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const flat = (content) =>
  blocks(content)
    .map(({ text }) => text ?? "")
    .join("");
const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];
let serial = 0;

const anthropic = {
  path: /\/v1\/messages$/,
  tools: (body) => body.tools?.map(({ name }) => name),
  parts: (body) =>
    body.messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => blocks(content))
      .map(({ type, text, content, source }) => {
        if (type === "tool_result") return { result: flat(content) };
        return type === "image" ? { image: source.data } : { text };
      }),
  events({ text, tool, input }, { model }) {
    const usage = { input_tokens: USAGE.input, output_tokens: 1 };
    const block = tool
      ? { type: "tool_use", id: `toolu_${++serial}`, name: tool, input: {} }
      : { type: "text", text: "" };
    const [first, second] = halves(tool ? JSON.stringify(input) : text).map((half) => ({
      type: "content_block_delta",
      index: 0,
      delta: tool ? { type: "input_json_delta", partial_json: half } : { type: "text_delta", text: half },
    }));
    const message = { id: `msg_${++serial}`, type: "message", role: "assistant", model, content: [], usage };
    const delta = { stop_reason: tool ? "tool_use" : "end_turn" };
    return [
      [{ type: "message_start", message }, { type: "content_block_start", index: 0, content_block: block }, first],
      [
        second,
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta, usage: { output_tokens: USAGE.output } },
        { type: "message_stop" },
      ],
    ];
  },
};

const responses = {
  path: /\/responses$/,
  tools: (body) => [body, ...body.input].flatMap(({ tools = [] }) => tools.map(({ name, type }) => name ?? type)),
  parts: (body) =>
    body.input.flatMap(({ type, role, content, output }) => {
      if (type?.endsWith("_output")) return { result: flat(output) };
      return role === "user" ? blocks(content).map(({ text, image_url: image }) => (image ? { image } : { text })) : [];
    }),
  events({ text, tool, input }) {
    const id = `item_${++serial}`;
    const call =
      typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) };
    const item = tool
      ? { id, call_id: id, name: tool, ...call }
      : { id, type: "message", role: "assistant", content: [{ type: "output_text", text }] };
    const begun = { ...item, ...(item.arguments && { arguments: halves(item.arguments)[0] }) };
    const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output, total_tokens: USAGE.input + USAGE.output };
    return [
      [
        { type: "response.created", response: { id } },
        { type: "response.output_item.added", output_index: 0, item: begun },
      ],
      [
        { type: "response.output_item.done", output_index: 0, item },
        { type: "response.completed", response: { id, usage } },
      ],
    ];
  },
};

const gemini = {
  path: /:(?:streamG|g)enerateContent$/,
  tools: (body) => body.tools?.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
  parts: (body) =>
    body.contents
      .filter(({ role }) => role === "user")
      .flatMap(({ parts }) => parts)
      .map(({ text, functionResponse, inlineData }) => {
        if (functionResponse) return { result: JSON.stringify(functionResponse.response) };
        return inlineData ? { image: inlineData.data } : { text };
      }),
  events({ text, tool, input }) {
    const parts = [tool ? { functionCall: { name: tool, args: input } } : { text }];
    const usageMetadata = { promptTokenCount: USAGE.input, candidatesTokenCount: USAGE.output };
    return [[], [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }]];
  },
};

const chat = {
  path: /\/chat\/completions$/,
  tools: (body) => body.tools?.map((tool) => tool.function.name),
  parts: (body) =>
    body.messages.flatMap(({ role, content }) => {
      if (role === "tool") return { result: flat(content) };
      return role === "user"
        ? blocks(content).map(({ text, image_url: at }) => (at ? { image: at.url } : { text }))
        : [];
    }),
  events({ text, tool, input }, { model }) {
    const id = `call_${++serial}`;
    const chunk = (delta, finish_reason = null) => ({ id, model, choices: [{ index: 0, delta, finish_reason }] });
    const [first, second] = halves(tool ? JSON.stringify(input) : text).map((half, index) => {
      const call = index === 0 ? { id, type: "function", function: { name: tool, arguments: half } } : {};
      return chunk(tool ? { tool_calls: [{ index: 0, function: { arguments: half }, ...call }] } : { content: half });
    });
    const usage = { prompt_tokens: USAGE.input, completion_tokens: USAGE.output };
    return [[first], [second, { ...chunk({}, tool ? "tool_calls" : "stop"), usage }]];
  },
};

export const WIRES = { anthropic, responses, gemini, chat };
