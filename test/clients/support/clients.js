import { stringify } from "smol-toml";

const KEY = "made-up-key";
const inText = (result) => ({ text: JSON.stringify(result) });

/**
 * For each real client: the variables and the files in HOME that point it at the mock model, with telemetry and updates
 * off and its default model, and the replies with which a model writes a file, runs a command and hands over a result.
 */
export const CLIENTS = {
  claude: {
    wire: "anthropic",
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      SHELL: "/bin/bash",
    }),
    home: () => ({}),
    write: (path, content) => ({ tool: "Write", input: { file_path: path, content } }),
    shell: (command) => ({ tool: "Bash", input: { command } }),
    result: (input) => ({ tool: "StructuredOutput", input }),
  },
  codex: {
    wire: "responses",
    env: () => ({ CODEX_API_KEY: KEY }),
    home: (url) => ({
      ".codex/config.toml": stringify({
        openai_base_url: `${url}/v1`,
        check_for_update_on_startup: false,
        analytics: { enabled: false },
      }),
    }),
    // Its default model calls tools from JavaScript.
    write(path, content) {
      const patch = `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, "+")}\n*** End Patch\n`;
      return { tool: "exec", input: `text(await tools.apply_patch(${JSON.stringify(patch)}))` };
    },
    shell(cmd) {
      const input = JSON.stringify({ cmd, login: false, yield_time_ms: 30_000 });
      return { tool: "exec", input: `text((await tools.exec_command(${input})).output)` };
    },
    result: inText,
  },
  gemini: {
    wire: "gemini",
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY }),
    home: () => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
      }),
    }),
    write: (path, content) => ({ tool: "write_file", input: { file_path: path, content } }),
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    result: inText,
  },
  opencode: {
    wire: "chat",
    env: () =>
      Object.fromEntries(
        ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map((name) => [
          `OPENCODE_DISABLE_${name}`,
          "1",
        ]),
      ),
    home(url) {
      // It reports a cost only for a model whose limits it knows.
      const model = {
        limit: { context: 200_000, output: 8000 },
        modalities: { input: ["text", "image"], output: ["text"] },
        cost: { input: 2, output: 10 },
      };
      const options = { baseURL: `${url}/v1`, apiKey: KEY };
      const provider = { mock: { npm: "@ai-sdk/openai-compatible", options, models: { one: model, two: model } } };
      return { ".config/opencode/opencode.json": JSON.stringify({ model: "mock/one", share: "disabled", provider }) };
    },
    write: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
    shell: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
    result: inText,
  },
};
