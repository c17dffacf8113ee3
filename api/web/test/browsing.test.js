// Living in the timeline: keeping one's place, selecting many, videos, the tray, and sharing.
// Each test builds on what the ones before it leave.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { openPage } from "./browser.js";
import { browser, errors, page, stack, useStack } from "./fixture.js";
import { blurredCopyOf, copyOf, differentPictures, hevcClipOf, stillClipOf } from "./media.js";
import {
  addAndAnalyse,
  albumPath,
  button,
  expectCount,
  expectToFitPhone,
  goTo,
  heading,
  link,
  MARKUP,
  openMedium,
  tileOf,
} from "./steps.js";

const SLOW = { timeout: 120_000 };
const [SHARP, BLURRED, SAME_DAY] = ["IMG_20240503_145201.jpg", "IMG_20240503_145202.jpg", "IMG_20240503_090000.jpg"];
const [APRIL, TILES] = [20, 23];
const april = (/** @type {number} */ day) => `IMG_202404${String(day).padStart(2, "0")}_120000.jpg`;

const tiles = () => page.locator(".tile");
const selected = (/** @type {number} */ count) => page.getByText(`${count} selected`, { exact: true }).waitFor();
const action = (/** @type {string} */ name) => page.getByRole("group", { name: "Selection" }).getByText(name, { exact: true });
const neighbour = (/** @type {string} */ side) => page.locator(`a[href][aria-label=${side}]`);

/** @param {number} count */
async function expectShownAndCounted(count) {
  await expectCount(tiles(), count);
  await page.locator(".title").getByText(new RegExp(`^${count} photos? (and|or) video`)).waitFor();
}

describe("browsing", () => {
  useStack();

  test("the tray says what became of each file, and a rejected one is found after a reload", async () => {
    await page.goto(stack.link);
    await heading("Your album starts here").waitFor();
    const hidden = await copyOf("cat", "IMG_20231224_120000.jpg");
    await addAndAnalyse([
      ...(await differentPictures("202404", APRIL)),
      await blurredCopyOf(page, "astronaut", BLURRED),
      await copyOf("astronaut", SHARP),
      await copyOf("coffee", SAME_DAY),
      await copyOf("rocket", "IMG_20240301_120000.jpg"),
      hidden,
    ]);
    await openMedium(hidden.name);
    await button("Hide").click();
    await button("Unhide").waitFor();

    const broken = { name: "broken.jpg", mimeType: "image/jpeg", buffer: Buffer.from("no picture") };
    await page.locator("#file-picker").setInputFiles([await copyOf("astronaut", SHARP), hidden, broken]);
    await page.getByText("0 files added, 2 already there, 1 not").waitFor(SLOW);
    const states = await page.locator(".upload p").allInnerTexts();
    assert.deepEqual(states.slice(0, 2), ["Already in the album", "Already in the album, and hidden"]);
    await goTo("Photos");
    await page.reload();
    await expectShownAndCounted(TILES);
    await link("1 file not added").click();
    await link("broken.jpg").waitFor();
    await expectToFitPhone(page, "not-added");
  });

  test("the filter and the scroll position outlast a reload, Back and a visit to Settings", async () => {
    await goTo("Photos");
    await page.getByLabel("Period").selectOption("2024-04");
    await expectShownAndCounted(APRIL);
    await page.evaluate(() => window.scrollTo(0, 400));
    await page.waitForFunction(() => history.state?.scroll === 400);
    const expectPlace = async () => {
      await expectCount(tiles(), APRIL);
      await page.waitForFunction(() => window.scrollY === 400);
    };
    await page.reload();
    await expectPlace();
    for (const back of [() => page.goBack(), () => page.getByRole("navigation").getByText("Photos").click()]) {
      // A plain click, since the driver's would scroll first.
      await page.getByRole("navigation").getByText("Settings").dispatchEvent("click");
      await heading("Time zone").waitFor();
      await back();
      await expectPlace();
    }
  });

  test("Previous, Next and Back keep to the filter after a reload and after “More like this”", async () => {
    await tileOf(april(APRIL)).click();
    const seeMoreLikeIt = async () => {
      await link("More like this").click();
      await heading("Most alike first").waitFor();
      await page.goBack();
    };
    for (const leave of [() => page.reload(), seeMoreLikeIt]) {
      await neighbour("Next").waitFor();
      await leave();
      await neighbour("Next").waitFor();
      assert.equal(await neighbour("Previous").count(), 0, "May is outside the filter");
    }
    await link("Back").click();
    await expectShownAndCounted(APRIL);
  });

  test("a month is jumped to, and a swipe turns the page", async () => {
    await page.getByLabel("Jump to a month").selectOption("2024-03");
    await expectShownAndCounted(1);
    await page.getByLabel("Jump to a month").selectOption({ label: "The newest" });
    await tileOf(april(9)).click();
    await neighbour("Next").waitFor();
    await page.locator(".frame img").evaluate((target) => {
      for (const [type, clientX] of /** @type {const} */ ([["touchstart", 300], ["touchend", 100]])) {
        const touches = [new Touch({ identifier: 1, target, clientX, clientY: 200 })];
        target.dispatchEvent(new TouchEvent(type, { touches, changedTouches: touches, bubbles: true }));
      }
    });
    await page.getByRole("heading", { name: / 8 April 2024/ }).waitFor();
  });

  test("many are selected by click, Shift and keyboard, and marked in one request", async () => {
    await goTo("Photos");
    await button("Select").click();
    await tileOf(april(20)).click();
    await tileOf(april(17)).click({ modifiers: ["Shift"] });
    await selected(4);
    await tileOf(april(10)).focus();
    await page.keyboard.press("Space");
    await page.keyboard.press("Shift+ArrowRight");
    await selected(6);
    await expectToFitPhone(page, "selection");
    const request = page.waitForRequest("**/marks");
    await action("Favourite").click();
    assert.equal((await request).postDataJSON().media.length, 6);
    await expectCount(page.locator(".tile .badge.favorite"), 6);
  });

  test("a whole day or burst is hidden, re-dated and deleted, and the counts follow", async () => {
    await button("Select").click();
    await tileOf(SAME_DAY).click();
    await action("Whole day").click();
    await selected(3);
    await action("Hide").click();
    await expectShownAndCounted(TILES - 2);
    await button("Hidden").click();
    await expectShownAndCounted(4);

    await button("Select").click();
    await tileOf(BLURRED).click();
    await action("Whole burst").click();
    await selected(2);
    await action("Date and place").click();
    await page.getByLabel("Or shift by hours").fill("-120");
    await button("Save").click();
    await heading("April 2024").waitFor();
    await button("Select").click();
    await tileOf(SHARP).click();
    await tileOf(SAME_DAY).click();
    await action("Delete").click();
    await page.getByRole("dialog", { name: "Delete 2 photos and videos?" }).getByText("Delete for good").click();
    await expectShownAndCounted(2);
  });

  test("an HEVC video plays from its copy", async () => {
    const clip = await hevcClipOf("cat", "VID_20240601_120000.mov");
    await addAndAnalyse([clip]);
    await openMedium(clip.name);
    await page.getByText(/^Preparing this video/).waitFor();
    await page.locator("video[src$=playback]").waitFor(SLOW);
    await page.locator("video").evaluate((/** @type {HTMLVideoElement} */ video) => video.play());
    await page.waitForFunction(() => document.querySelector("video")?.ended);
    assert.equal(await page.locator("video").evaluate((/** @type {HTMLVideoElement} */ it) => it.videoWidth), 320);
  });

  test("a Live Photo offers both halves, and can be separated", async () => {
    await addAndAnalyse([await copyOf("rocket", "IMG_20240701_120000.jpg")]);
    await addAndAnalyse([await stillClipOf("rocket", "IMG_20240701_120000.mov", 2)]);
    await openMedium("IMG_20240701_120000.jpg");
    for (const [name, ending] of /** @type {const} */ ([["Download photo", ".jpg"], ["Download video", ".mov"]])) {
      const [file] = await Promise.all([page.waitForEvent("download"), link(name).click()]);
      assert.ok(file.suggestedFilename().endsWith(ending));
    }
    await expectToFitPhone(page, "live-photo");
    await button("Separate the video").click();
    await button("Separate").click();
    await link("Download video").waitFor({ state: "hidden" });
    await goTo("Photos");
    await tileOf("IMG_20240701_120000.mov").waitFor(SLOW);
  });

  test("a link opens the album elsewhere until it is revoked", async () => {
    await goTo("Settings");
    await page.getByLabel("For whom").fill(MARKUP);
    await button("Make a link").click();
    await page.locator(".listed").getByText(MARKUP).waitFor();
    await page.locator(".listed").scrollIntoViewIfNeeded();
    await expectToFitPhone(page, "sharing");
    const guest = await openPage(browser, errors);
    await guest.goto(await page.getByLabel("The link, shown only this once").inputValue());
    await guest.locator(".tile").first().waitFor();
    assert.equal(await guest.getByRole("button", { name: "Select" }).count(), 0);
    await guest.locator(".tile").getByRole("link", { name: "IMG_20240701_120000.mov" }).click();
    await guest.locator("video[src$=playback]").waitFor(SLOW);
    assert.equal(await guest.getByRole("link", { name: "Download" }).count(), 0);
    await guest.goto("about:blank");
    await button("Revoke").click();
    await button("Revoke for good").click();
    await expectCount(page.locator(".listed"), 0);
    await guest.goto(stack.origin);
    await guest.getByLabel("Key").waitFor();
    await guest.context().close();
  });

  test("an album is renamed, and deleted once its name is typed", async () => {
    const path = albumPath();
    await page.getByLabel("This album’s name").fill("Hana");
    await button("Rename").click();
    await page.getByText(/^Album “Hana”/).waitFor();
    await button("Delete this album…").click();
    assert.equal(await button("Delete for good").isDisabled(), true);
    await page.getByLabel("To go on, type “Hana”").fill("Hana");
    await button("Delete for good").click();
    await heading("Your album starts here").waitFor();
    assert.equal((await page.request.get(stack.origin + path)).status(), 404);
  });
});
