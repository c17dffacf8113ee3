// Movies and photobooks, from making one to deleting it. Each test builds on what the ones before it leave.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { describe, test } from "node:test";

import { expectRefusals, page, stack, useStack } from "./fixture.js";
import { copyOf, differentPictures, tune } from "./media.js";
import {
  addAndAnalyse,
  albumPath,
  button,
  callApi,
  expectCount,
  expectToFitPhone,
  goTo,
  heading,
  link,
  MARKUP,
  openWithAlbumKey,
} from "./steps.js";

const [MOVIE_ITEMS, BOOK_PAGES, PICTURES] = [10, 23, 27];
const RENDER = { timeout: 180_000 };

/** @type {Awaited<ReturnType<typeof differentPictures>>} */
let pictures;

const items = () => page.locator(".item");
const itemOf = (/** @type {string} */ file) => items().filter({ has: page.getByAltText(file) });
const ready = () => page.getByRole("status").getByText("Ready", { exact: true }).waitFor(RENDER);
/** Long enough that the next removal is no double tap. */
const pause = () => page.waitForTimeout(1000);
/** @returns {Promise<Api.Keepsake>} */
const stored = () => callApi(`${albumPath()}/keepsakes/${page.url().split("/").at(-1)}`);

/** The items' file names, in order. */
async function filesShown() {
  const descriptions = await items().locator("img").evaluateAll((all) => all.map((img) => img.getAttribute("alt")));
  return descriptions.map((description) => description?.split(", ").at(-1));
}

/**
 * @param {"movie" | "photobook"} kind
 * @param {string} period
 */
async function make(kind, period) {
  await goTo("Movies & books");
  await page.getByLabel("Make").selectOption(kind);
  await page.getByLabel("Period").selectOption(period);
  await button("Make it").click();
}

/** @param {RegExp} name */
async function download(name) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
  return { name: file.suggestedFilename(), bytes: await readFile(await file.path()) };
}

/** @param {"landscape" | "portrait"} shape */
async function expectToPlay(shape) {
  const size = await page.locator("video").evaluate(async (/** @type {HTMLVideoElement} */ video) => {
    await video.play();
    video.pause();
    return [video.videoWidth, video.videoHeight];
  });
  assert.deepEqual(size, shape === "landscape" ? [1920, 1080] : [1080, 1920]);
}

describe("movies and books", () => {
  useStack();

  test("the periods with media are offered, and one with too few says how many it has", async () => {
    pictures = await differentPictures("202404", PICTURES);
    await page.goto(stack.link);
    await heading("Your album starts here").waitFor();
    await addAndAnalyse(pictures.slice(0, MOVIE_ITEMS));
    await make("photobook", "2024-04");
    await page.getByRole("alert").getByText(/^A photobook needs 23 photos, and 2024-04 has 10 that can be used/).waitFor();
    expectRefusals(422);
    const periods = await page.getByLabel("Period").locator("option").allTextContents();
    assert.deepEqual(periods, ["All of 2024", "April 2024", "Q2 2024"]);
    await heading("No movies or books yet").waitFor();
  });

  test("a movie is followed until it plays, lists its items with reasons, and downloads", async () => {
    await make("movie", "2024-Q2");
    await heading("April – June 2024").waitFor();
    await ready();
    await expectToPlay("landscape");
    await expectCount(page.locator("video[poster]"), 1);
    const fit = await page.locator("video").evaluate((video) => getComputedStyle(video).objectFit);
    assert.equal(fit, "contain", "the poster is not cropped");
    assert.deepEqual(await filesShown(), pictures.slice(0, MOVIE_ITEMS).map(({ name }) => name));
    await expectCount(items().getByText(/^The best from around that day\./), MOVIE_ITEMS);
    const { name, bytes } = await download(/^Download the movie/);
    assert.deepEqual([name, bytes.length], ["movie-2024-Q2.mp4", (await stored()).file?.size]);
    assert.doesNotMatch((await page.locator("body").innerText()) + page.url(), /keepsake/i);
  });

  test("an item is swapped for the next best or for the user's pick, or taken out", async () => {
    await addAndAnalyse(pictures.slice(MOVIE_ITEMS));
    const [first = "", second = "", third = ""] = await filesShown();
    await itemOf(first).getByRole("button", { name: "Swap…" }).click();
    await button("The next best").click();
    await expectCount(itemOf(first), 0);
    await expectCount(items(), MOVIE_ITEMS);

    await itemOf(second).getByRole("button", { name: "Swap…" }).click();
    await expectCount(page.locator(".replacements button"), PICTURES - MOVIE_ITEMS);
    await page.getByRole("dialog").getByRole("button", { name: first }).click();
    await itemOf(first).getByText("You chose it.").waitFor();
    await expectCount(itemOf(second), 0);

    await itemOf(third).getByRole("button", { name: "Take out" }).click();
    await expectCount(items(), MOVIE_ITEMS - 1);
    await expectCount(itemOf(third), 0);
  });

  test("a double tap takes out one item, and every removal can be undone", async () => {
    await pause();
    const before = await filesShown();
    const take = items().first().getByRole("button", { name: "Take out" });
    await take.click({ trial: true });
    // The second tap comes the moment that the next item has moved under the finger.
    await page.locator("ol.items").evaluate((list) => {
      const tap = () => /** @type {HTMLElement} */ (list.querySelector("[data-part=drop]")).click();
      const observer = new MutationObserver(() => (observer.disconnect(), tap()));
      observer.observe(list, { childList: true });
    });
    await take.click();
    await button("Undo").click();
    await page.getByText("Undone.").waitFor();
    assert.deepEqual(await filesShown(), before);

    await pause();
    await button("Put back").last().click();
    await expectCount(items(), MOVIE_ITEMS);
    await expectToFitPhone(page, "taken-out");
  });

  test("a medium of another period is added, and the period menu has followed its upload", async () => {
    const movie = page.url();
    await goTo("Movies & books");
    const other = await copyOf("cat", "IMG_20231224_120000.jpg");
    await addAndAnalyse([other]);
    await page.getByLabel("Period").getByText("December 2023").waitFor({ state: "attached" });
    await page.goto(movie);
    await button("Add…").click();
    await page.getByRole("dialog").getByRole("combobox").selectOption("2023");
    await expectCount(page.locator(".replacements button"), 1);
    await expectToFitPhone(page, "add-item");
    await page.locator(".replacements button").click();
    await itemOf(other.name).waitFor();
    for (const left of [MOVIE_ITEMS, MOVIE_ITEMS - 1]) {
      await pause();
      await items().nth(left === MOVIE_ITEMS ? 0 : -1).getByRole("button", { name: "Take out" }).click();
      await expectCount(items(), left);
    }
  });

  test("a title that no font can draw is refused by name", async () => {
    await page.getByLabel("Title").fill("Hana क");
    await button("Save").click();
    await page.getByText("cannot draw क (U+0915)").waitFor();
    expectRefusals(400);
  });

  test("music that cannot be read is refused with the reason, and changes nothing", async () => {
    await ready();
    const before = await stored();
    const chooser = page.waitForEvent("filechooser");
    await button("Add music…").click();
    await (await chooser).setFiles({ name: "song.mp3", mimeType: "audio/mpeg", buffer: Buffer.from("no music") });
    await page.getByText(/^song\.mp3 was not added\. The music cannot be read\./).waitFor(RENDER);
    expectRefusals(422);
    assert.deepEqual(await stored(), before);
    await expectToPlay("landscape");
    await button("Add music…").waitFor();
  });

  test("a new title, shape and music reach the player, and the title stays text", async () => {
    await page.getByLabel("Title").fill(MARKUP);
    await page.getByLabel("Shape").selectOption("portrait");
    await button("Save").click();
    await heading(MARKUP).waitFor();
    await page.locator("main input[type=file]").setInputFiles(await tune());
    await page.getByText("This movie has your music.").waitFor();
    await ready();
    await expectToPlay("portrait");
    assert.equal(await page.locator("img[src=x]").count(), 0);
    await button("Remove music").click();
    await button("Add music…").waitFor();
  });

  test("a read-only key on a phone gets the movie and no controls", async () => {
    const phone = await openWithAlbumKey(page.url(), "read");
    await phone.getByRole("link", { name: /^Download the movie/ }).waitFor();
    await expectCount(phone.locator(".item"), MOVIE_ITEMS - 1);
    const controls = phone.locator("button:visible, input:visible, select:visible");
    assert.equal(await controls.count(), 0);
    await expectToFitPhone(phone);
    await phone.getByRole("link", { name: "Back" }).click();
    await phone.locator(".keepsake-card").getByText(MARKUP).waitFor();
    assert.equal(await controls.count(), 0);
    await phone.context().close();
  });

  test("a photobook has a cover and pages, and is offered as a PDF", async () => {
    await make("photobook", "2024-04");
    // They are all small, so some share a page.
    await items().nth(BOOK_PAGES).waitFor();
    await expectCount(items().getByText("Prints small"), await items().count());
    const places = await items().locator("[data-part=place]").allInnerTexts();
    assert.deepEqual([places[0], places.at(-1)], ["Cover", "Page 22"]);
    assert.equal(await page.getByLabel("Shape").or(button("Add music…")).filter({ visible: true }).count(), 0);
    await ready();
    const { name, bytes } = await download(/^Download the PDF/);
    assert.deepEqual([name, bytes.toString("latin1", 0, 5)], ["photobook-2024-04.pdf", "%PDF-"]);

    await button("Render again").click();
    await page.locator("a[download][href$='revision=2']").waitFor(RENDER);
  });

  test("the photo that is swapped in for a book's cover is its cover", async () => {
    const [spare, , , , shown] = (await filesShown()).slice(1);
    await itemOf(spare ?? "").getByRole("button", { name: "Take out" }).click();
    await expectCount(itemOf(spare ?? ""), 0);
    for (const file of [spare ?? "", shown ?? ""]) {
      await items().first().getByRole("button", { name: "Swap…" }).click();
      await page.getByRole("dialog").getByRole("button", { name: file }).click();
      await itemOf(file).getByText("Cover").waitFor();
    }
  });

  test("the list has the newest period first, and opens what exists instead of making it again", async () => {
    await goTo("Movies & books");
    assert.deepEqual(await page.locator(".keepsake-card h2").allInnerTexts(), [MARKUP, "April 2024"]);
    await page.locator(".keepsake-card", { hasText: "Photobook" }).getByText("Ready").waitFor();
    await page.getByLabel("Period").selectOption("2024-Q2");
    await button("Open it").click();
    await expectCount(items(), MOVIE_ITEMS - 1);
  });

  test("choosing again takes in the later photos, and deleting leaves the list without it", async () => {
    await button("Choose again").click();
    await button("Choose").click();
    await items().nth(MOVIE_ITEMS).waitFor();
    await items().getByText("You chose it.").first().waitFor();
    await button("Delete").click();
    await button("Delete for good").click();
    await heading("Movies and books").waitFor();
    assert.deepEqual(await page.locator(".keepsake-card h2").allInnerTexts(), ["April 2024"]);
  });

  test("a movie is made of a search", async () => {
    await goTo("Photos");
    await page.getByLabel("Kind").selectOption("photo");
    await button("Make a movie or book…").click();
    await button("Make it").click();
    await items().nth(MOVIE_ITEMS).waitFor();
    assert.match((await stored()).search ?? "", /kind=photo/);
  });

  test("the settings say what is made automatically", async () => {
    await link("Settings").click();
    const saved = () => page.waitForResponse((response) => response.request().method() === "PATCH");
    await Promise.all([saved(), page.getByLabel("A one-second movie").selectOption("yearly")]);
    await page.getByText("Saved.").waitFor();
    await Promise.all([saved(), page.getByLabel("A photobook every month").uncheck()]);
    await Promise.all([saved(), page.getByLabel("Language of this album").selectOption("ja")]);
    const { movies, photobooks, language } = await callApi(albumPath());
    assert.deepEqual([movies, photobooks, language], ["yearly", false, "ja"]);
  });
});
