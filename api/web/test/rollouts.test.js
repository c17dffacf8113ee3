// The admin's rollouts page.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { errors, page, stack, useStack } from "./fixture.js";
import { differentPictures, twoScenes } from "./media.js";
import { addAndAnalyse, callApi, expectCount, expectToFitPhone, goTo, heading, MARKUP } from "./steps.js";

const SHADOWS = { timeout: 120_000 };

const section = (/** @type {string} */ name) => page.getByRole("region", { name });

describe("the rollouts page", () => {
  useStack();

  test("it lists the pipelines with their steps, and says that none is being tried", async () => {
    await page.goto(stack.link);
    await addAndAnalyse(await differentPictures("202404", 12));
    await goTo("Rollouts");
    await section("Pipelines").getByText("New uploads get lite-2. No other pipeline is being tried.").waitFor();
    assert.match(await page.getByRole("row", { name: /^lite-2/ }).innerText(), /Stable[^]*movenet_lightning/);
  });

  test("a shadow gets a verdict with explained figures, and both results side by side", async () => {
    const shadow = { stage: "shadow", pipeline: "lite-1", sample: 12 };
    await callApi(`/v1/rollout?by=${encodeURIComponent(MARKUP)}`, shadow);
    const comparison = section("lite-1 against lite-2");
    await comparison.getByText("Both pipelines have analysed 12 media.", { exact: true }).waitFor(SHADOWS);
    await heading("Verdict: Undecided").waitFor();
    await comparison.getByRole("row", { name: /^quality: order The share of two pictures/ }).waitFor();
    const sides = section("Where they differ most").locator(".sides", { has: page.getByAltText("IMG_20240401") });
    await expectCount(sides.locator(".box.faces"), 2);
    await expectCount(sides.locator("figure", { hasText: "lite-2" }).locator(".bones"), 1);
    await expectCount(sides.locator("figure", { hasText: "lite-1" }).locator(".bones"), 0);
    await section("Log").getByText(MARKUP).waitFor();
  });

  test("the verdict follows new uploads without taking the focus, and a lost connection shows", async () => {
    const name = section("Where they differ most").getByRole("link", { name: "IMG_20240401" });
    const album = (await name.getAttribute("href"))?.split("/")[1];
    await callApi("/v1/rollout", { stage: "shadow", pipeline: "lite-1", share: 1 });
    await section("Pipelines").getByText("on 100% of uploads").waitFor();
    await section("Pipelines").getByRole("link", { name: "lite-1" }).focus();
    const { name: file, buffer } = await twoScenes(["astronaut", "grace-hopper"], "VID_20240420_120000.webm");
    const headers = { "X-Mekiki-Page": "1", "Content-Type": "application/octet-stream" };
    await page.request.post(`${stack.origin}/v1/albums/${album}/uploads?name=${file}`, { data: buffer, headers });
    await page.getByText("Both pipelines have analysed 13 media.", { exact: true }).waitFor(SHADOWS);
    assert.equal(await page.evaluate(() => document.activeElement?.textContent), "lite-1");
    await section("Where they differ most").locator("video:not([hidden])").first().waitFor(SHADOWS);

    await page.route("**/v1/rollout", (route) => route.abort());
    await page.getByText("This page is out of date. mekiki cannot be reached.").waitFor(SHADOWS);
    await page.unroute("**/v1/rollout");
    await expectCount(page.locator(".alerts li"), 0);
    assert.deepEqual(errors.splice(0).filter((error) => !error.includes("ERR_FAILED")), []);
  });

  test("a backfill shows its progress, and the page fits a phone", async () => {
    await callApi("/v1/tasks", { kind: "backfill", pipeline: "lite-1" });
    await section("Tasks").getByRole("row", { name: /Backfill to lite-1 done.*13 of 13/ }).waitFor(SHADOWS);
    await expectToFitPhone(page, "rollouts");
  });
});
