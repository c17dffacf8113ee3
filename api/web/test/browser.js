// Headless Chromium, and pages whose console errors are kept.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const STEP_TIMEOUT_MS = 15_000;

export const BROWSER_ZONE = "Asia/Tokyo";

export function launchChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const executablePath = process.env.MEKIKI_CHROMIUM || onPath;
  if (!executablePath) throw new Error(`Put one of ${NAMES.join(", ")} on PATH, or set MEKIKI_CHROMIUM.`);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * A page with cookies of its own.
 * @param {import("playwright-core").Browser} browser
 * @param {string[]} errors gains what the page throws or logs as an error
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function openPage(browser, errors, options = {}) {
  const context = await browser.newContext({ locale: "en-GB", timezoneId: BROWSER_ZONE, ...options });
  context.setDefaultTimeout(STEP_TIMEOUT_MS);
  const page = await context.newPage();
  page.on("pageerror", (error) => errors.push(String(error.stack)));
  page.on("console", (message) => {
    const [text, { url }] = [message.text(), message.location()];
    // The browser logs the answer that tells the page to ask for a key.
    const signedOut = url.endsWith("/v1/session") && text.includes("401");
    if (message.type() === "error" && !signedOut) errors.push(`${text} (${url})`);
  });
  return page;
}
