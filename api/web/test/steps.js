// What tests of every part of the page do.

import assert from "node:assert/strict";

import { openPage } from "./browser.js";
import { browser, errors, page, stack } from "./fixture.js";

export const MARKUP = "<img src=x onerror=alert(1)>";
export const PHONE = { width: 360, height: 740 };

export const button = (/** @type {string} */ name) => page.getByRole("button", { name, exact: true });
export const link = (/** @type {string} */ name) => page.getByRole("link", { name, exact: true });
export const heading = (/** @type {string} */ name) => page.getByRole("heading", { name, exact: true });
export const albumPath = () => `/v1/albums/${new URL(page.url()).hash.split("/")[1]}`;

/**
 * @param {import("playwright-core").Locator} locator
 * @param {number} count
 */
export async function expectCount(locator, count) {
  if (count > 0) await locator.nth(count - 1).waitFor({ state: "attached" });
  await locator.nth(count).waitFor({ state: "detached" });
  assert.equal(await locator.count(), count);
}

/** @param {"Photos" | "People" | "Movies & books" | "Settings" | "Status" | "Rollouts"} section */
export async function goTo(section) {
  await page.getByRole("navigation").getByRole("link", { name: section }).click();
  const name = section.replace("&", "and");
  await page.locator("main:not([inert])").getByRole("heading", { name, exact: true, level: 1 }).waitFor();
  // The first click goes back to the filters that were set last, and the second clears them.
  if (section === "Photos" && page.url().includes("?")) await goTo(section);
}

/** @param {string} file */
export const tileOf = (file) => page.locator(".tile").getByRole("link", { name: file });

/** @param {string} file */
export async function openMedium(file) {
  await goTo("Photos");
  await tileOf(file).click();
  await heading("Details").waitFor();
}

/**
 * Calls the API with the page's cookie.
 * @param {string} path
 * @param {object} [data] makes it a POST
 */
export async function callApi(path, data) {
  const options = { method: data ? "POST" : "GET", data, headers: { "X-Mekiki-Page": "1" } };
  return (await page.request.fetch(stack.origin + path, options)).json();
}

/** @param {{name: string, mimeType: string, buffer: Buffer}[]} files */
export async function addAndAnalyse(files) {
  await page.locator("#file-picker").setInputFiles(files);
  await button("Close").click({ timeout: 120_000 });
}

/**
 * Opens an address on a phone, and signs in there with a new key of the album.
 * @param {string} address
 * @param {"read" | "write"} access
 */
export async function openWithAlbumKey(address, access) {
  const { secret } = await callApi(`${albumPath()}/keys`, { access });
  const phone = await openPage(browser, errors, { viewport: PHONE });
  await phone.goto(address);
  await phone.getByLabel("Key").fill(secret);
  await phone.keyboard.press("Enter");
  return phone;
}

/**
 * With `MEKIKI_SCREENSHOTS=FOLDER`, it also saves what it saw under `name`.
 * @param {import("playwright-core").Page} shown
 * @param {string} [name] also checks it with text half as large again
 */
export async function expectToFitPhone(shown, name) {
  const [size, folder] = [shown.viewportSize() ?? PHONE, process.env.MEKIKI_SCREENSHOTS];
  const save = (/** @type {string} */ how) => folder && name && shown.screenshot({ path: `${folder}/${name}-${how}.png` });
  await save("desktop");
  await shown.setViewportSize(PHONE);
  const widths = [];
  for (const scale of name ? [100, 150] : [100]) {
    await shown.evaluate((percent) => (document.documentElement.style.fontSize = `${percent}%`), scale);
    await save(`phone-${scale}`);
    widths.push(...(await shown.locator("html, nav:visible").evaluateAll((all) => all.map((part) => part.scrollWidth))));
  }
  await shown.evaluate(() => (document.documentElement.style.fontSize = ""));
  await shown.setViewportSize(size);
  // It fails the test at its end, so that the tests which build on this one still run.
  if (widths.some((width) => width !== PHONE.width)) errors.push(`${name ?? "The page"} is ${widths} pixels wide`);
}
