import { chromium } from "playwright-core";
import { findTool } from "./sandbox.js";
import { lacks } from "./tools.js";

const executablePath = ["chromium", "chromium-browser", "google-chrome"].map(findTool).find(Boolean);

export const lacksChromium = lacks("chromium", Boolean(executablePath));

export function openBrowser() {
  if (!executablePath) throw new Error("This needs chromium on PATH.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
