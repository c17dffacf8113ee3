// Putting people right: the review, merges, missed faces and videos. Each test builds on what the ones before it leave.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { page, stack, useStack } from "./fixture.js";
import { copyOf, stillClipOf } from "./media.js";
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
  openMedium,
} from "./steps.js";

const SLOW = { timeout: 120_000 };
const day = (/** @type {number} */ number) => `IMG_2024040${number}_120000.jpg`;
const [COFFEE, UNBORN, CLIP] = [day(9), "IMG_20220101_120000.jpg", "VID_20240601_120000.mov"];

const cards = () => page.locator(".person-card");
const cardOf = (/** @type {string} */ name) => cards().filter({ hasText: name });

/** @param {string} file */
async function faceIn(file) {
  /** @type {Page<Medium>} */
  const { items } = await callApi(`${albumPath()}/media`);
  const medium = items.find((item) => item.file === file);
  return { faces: [{ medium_id: medium?.id, face: 0 }], person: medium?.faces[0]?.person };
}

/** @type {(route: string, data: object) => Promise<unknown>} for routes that answer with nothing */
const send = (route, data) =>
  page.request.post(`${stack.origin}${albumPath()}/${route}`, { data, headers: { "X-Mekiki-Page": "1" } });

describe("people", () => {
  useStack();

  test("the list says that work is under way, and fills by itself", async () => {
    await page.goto(stack.link);
    await heading("Your album starts here").waitFor();
    await goTo("People");
    // Past the page, as an import would come.
    for (const { name, buffer } of await Promise.all([1, 2, 3, 4].map((number) => copyOf("astronaut", day(number))))) {
      const options = { data: buffer, params: { name }, headers: { "X-Mekiki-Page": "1" } };
      await page.request.post(`${stack.origin}${albumPath()}/uploads`, options);
    }
    await page.getByText(/^(Still looking at|Gathering people)/).waitFor(SLOW);
    await cardOf("4 photos and videos").waitFor(SLOW);
    await page.getByRole("textbox", { name: "Name" }).fill("Hana");
    await page.keyboard.press("Enter");
    await cardOf("Hana").waitFor();
  });

  test("a second group with the same name is offered a merge, which shows both and what it drops", async () => {
    const headers = { "X-Mekiki-Page": "1" };
    const { faces, person } = await faceIn(day(4));
    const other = await callApi(`${albumPath()}/people`, { faces });
    for (const [id, born] of [[person, "2020-01-01"], [other.id, "2021-02-03"]]) {
      await page.request.patch(`${stack.origin}${albumPath()}/people/${id}`, { data: { birth_date: born }, headers });
    }
    await page.reload();
    await page.getByRole("textbox", { name: "Name" }).fill("hana");
    await page.keyboard.press("Enter");
    const dialog = page.getByRole("dialog", { name: "Is this the same Hana?" });
    await dialog.getByText("This drops the name “hana” and the birth date 3 February 2021.").waitFor();
    await expectCount(dialog.locator("img.avatar"), 4);
    await expectToFitPhone(page, "merge");
    await button("Merge").click();
    await cardOf("4 photos and videos").waitFor();
  });

  test("a birth date takes earlier photos off the person's page without a reload", async () => {
    await addAndAnalyse([await copyOf("astronaut", UNBORN), await copyOf("coffee", COFFEE)]);
    await cardOf("5 photos and videos").getByRole("link").click();
    await expectCount(page.locator(".tile"), 5);
    await button("Name and birth date").click();
    await page.getByLabel("Birth date").fill("2023-01-01");
    await button("Save").click();
    await page.getByText(/^1 photo or video from before that day would leave/).waitFor();
    await button("Save the date").click();
    await page.getByText("Gathering people…").waitFor();
    await page.getByText(/^4 photos and videos · born/).waitFor(SLOW);
    await expectCount(page.locator(".tile"), 4);
  });

  test("the review asks about an unknown face and a likely merge, and takes both answers at once", async () => {
    const hana = (await faceIn(day(1))).person;
    await send("deletions", { media: [(await faceIn(UNBORN)).faces[0]?.medium_id] });
    await addAndAnalyse([await copyOf("astronaut", day(5)), await copyOf("astronaut", day(6))]);
    await callApi(`${albumPath()}/people`, { faces: (await faceIn(day(5))).faces });
    await goTo("People");
    await send("answers", { answers: [{ faces: (await faceIn(day(6))).faces, forget: hana }] });
    await link("Review faces").click();
    await page.getByRole("group", { name: "Is this Hana?" }).first().waitFor();
    await page.getByText(/^Yes brings along/).waitFor();
    await expectToFitPhone(page, "review");
    for (const question of await page.getByRole("group", { name: "Is this Hana?" }).all()) {
      await question.getByRole("button", { name: "Yes" }).click();
    }
    await button("Save and go on").click();
    await heading("Nothing to review").waitFor();
    assert.deepEqual([(await faceIn(day(5))).person, (await faceIn(day(6))).person], [hana, hana]);
  });

  test("a face is confirmed, and a missed one is drawn, named and removed", async () => {
    await openMedium(day(1));
    await button("That’s right").click();
    await page.getByText("Confirmed.").waitFor();
    await openMedium(COFFEE);
    await button("Add a missed face").click();
    const frame = await page.locator(".frame").boundingBox();
    assert.ok(frame);
    await page.mouse.move(frame.x + frame.width / 4, frame.y + frame.height / 4);
    await page.mouse.down();
    await page.mouse.move(frame.x + frame.width / 2, frame.y + frame.height / 2);
    await page.mouse.up();
    await expectToFitPhone(page, "drawing");
    await button("Say who it is…").click();
    await button("Hana").click();
    await link("Hana").waitFor();
    /** @type {Medium} */
    const { drawn_faces: [drawn], width } = await callApi(`${albumPath()}/media/${page.url().split("/").at(-1)}`);
    assert.ok(drawn && width && Math.abs(drawn.box[0] - width / 4) < 3 && Math.abs(drawn.box[2] - width / 4) < 3);
    await expectToFitPhone(page, "drawn");
    await button("Remove this face").click();
    await expectCount(link("Hana"), 0);
  });

  test("in a video one answer covers a whole appearance and can be undone, and a still stretch is no gap", async () => {
    await addAndAnalyse([await stillClipOf("grace-hopper", CLIP)]);
    await openMedium(CLIP);
    const path = `${albumPath()}/media/${page.url().split("/").at(-1)}`;
    /** @type {Api.Appearances} */
    const { samples, sample_seconds: usualGap, max_frames: mostSamples } = await callApi(`${path}/appearances`);
    assert.deepEqual([usualGap, mostSamples], [2, 150]);
    assert.ok(samples.some((second, index) => second - (samples[index - 1] ?? 0) > 5), "samples were left out");
    await expectCount(page.locator(".lane.faces button"), 1);
    await expectCount(page.getByText("Not recognised"), 1);
    const whoIsSeen = async () => new Set((await callApi(path)).faces.map((/** @type {Api.SeenFace} */ face) => face.person));

    await button("This is…").click();
    await button("Hana").click();
    await page.getByRole("button", { name: "Hana, 0:00 to 0:30" }).waitFor();
    assert.deepEqual(await whoIsSeen(), new Set([(await faceIn(day(1))).person]));
    await expectToFitPhone(page, "video");
    await button("Undo").click();
    await page.getByText("Undone.").waitFor();
    assert.deepEqual(await whoIsSeen(), new Set([null]));
  });

  test("a merge with a hidden person asks whether the result is hidden, and proposes that", async () => {
    const { faces, person } = await faceIn(day(1));
    const { id } = await callApi(`${albumPath()}/people`, { faces });
    const data = { hidden: true };
    await page.request.patch(`${stack.origin}${albumPath()}/people/${id}`, { data, headers: { "X-Mekiki-Page": "1" } });
    await page.goto(`${stack.origin}/#/${page.url().split("#/")[1]?.split("/")[0]}/people/${id}`);
    await button("Merge…").click();
    await button("Hana").click();
    assert.equal(await page.getByLabel("Hide the merged person too").isChecked(), true);
    await expectToFitPhone(page, "merge-hidden");
    await button("Merge").click();
    await page.getByText("Merged, and hidden.").waitFor();
    assert.equal((await callApi(`${albumPath()}/people/${person}`)).hidden, true);
  });
});
