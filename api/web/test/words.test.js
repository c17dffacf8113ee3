// Searching by words, with SigLIP.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { page, stack, useStack } from "./fixture.js";
import { copyOf, twoScenes } from "./media.js";
import { button, expectCount, goTo, heading, MARKUP, openMedium } from "./steps.js";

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

  test("what was understood shows as chips, which can be removed", async () => {
    await search("a cat in May 2024");
    await expectCount(tiles(), 1);
    await button("Remove period: May 2024").waitFor();
    await search("May 2024");
    await heading("May 2024").waitFor();
    await expectCount(tiles(), 2);
    await button("Remove period: May 2024").click();
    await expectCount(tiles(), 3);
    assert.equal(await page.getByRole("searchbox").inputValue(), "");
  });

  test("a correction offers the towns of a name, and the search then knows the one that was chosen", async () => {
    await openMedium(CAT);
    await button("Date and place").click();
    await page.getByLabel("Place", { exact: true }).fill("Paris");
    await page.getByRole("button", { name: /^Paris, .*France$/, pressed: true }).waitFor();
    await button("Paris, Texas, United States").click();
    await button("Save").click();
    await page.getByText("Saved as Paris, United States.").waitFor();
    await goTo("Photos");
    await search("Texas");
    await button("Remove place: Texas").waitFor();
    await expectCount(tiles(), 1);
  });

  test("a video opens at the second that matches", async () => {
    await search("a rocket on its launch pad");
    await tiles().getByRole("link", { name: CLIP }).click();
    await page.waitForFunction(() => (document.querySelector("video")?.currentTime ?? 0) >= 6);
  });
});
