// Searching by words, with SigLIP.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { page, stack, useStack } from "./fixture.js";
import { copyOf, twoScenes } from "./media.js";
import { button, expectCount, heading, MARKUP } from "./steps.js";

const [CAT, COFFEE, CLIP] = ["IMG_20240501_120000.jpg", "IMG_20240502_120000.jpg", "VID_20240601_120000.webm"];

const tiles = () => page.locator(".tile");

/** @param {string} words */
async function search(words) {
  await page.getByRole("searchbox").fill(words);
  await page.keyboard.press("Enter");
}

describe("search by words", () => {
  useStack("standard-3");

  test("the box finds a photo in any language, and the words survive a reload", async () => {
    await page.goto(stack.link);
    await heading("Your album starts here").waitFor();
    const clip = await twoScenes(["grace-hopper", "rocket"], CLIP);
    await page.locator("#file-picker").setInputFiles([await copyOf("cat", CAT), await copyOf("coffee", COFFEE), clip]);
    await button("Close").click({ timeout: 180_000 });
    await expectCount(tiles(), 3);
    await search("猫の写真");
    await heading("Best match first").waitFor();
    await page.reload();
    await expectCount(tiles(), 1);
    await tiles().getByRole("link", { name: CAT }).waitFor();
    assert.equal(await page.getByRole("searchbox").inputValue(), "猫の写真");
  });

  test("words that match nothing say so, and stay text", async () => {
    await search(`a giraffe on the savannah ${MARKUP}`);
    await heading("Nothing matches").waitFor();
  });

  test("a video opens at the second that matches", async () => {
    await search("a rocket on its launch pad");
    await tiles().getByRole("link", { name: CLIP }).click();
    await page.waitForFunction(() => (document.querySelector("video")?.currentTime ?? 0) >= 6);
  });
});
