// No slip loses work: an action touches what it shows, can be undone, and keeps what was entered when it fails.
// Each test builds on what the ones before it leave.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { openPage } from "./browser.js";
import { browser, errors, expectRefusals, page, stack, useStack } from "./fixture.js";
import { blurredCopyOf, copyOf, differentPictures, sideBySide } from "./media.js";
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
  PHONE,
  tileOf,
} from "./steps.js";

/** @typedef {import("playwright-core").Locator} Locator */

const [SHARP, BLURRED] = ["IMG_20240503_145201.jpg", "IMG_20240503_145202.jpg"];
const at = (/** @type {string} */ day, hour = 12) => `IMG_2024${day}_${hour}0000.jpg`;
const [BOTH, COFFEE, ADMIRALS] = [at("0601"), at("0602"), [at("0301"), at("0302"), at("0303")]];
const HEADERS = { "X-Mekiki-Page": "1" };

const tiles = () => page.locator(".tile");
const action = (/** @type {string} */ name) => page.getByRole("group", { name: "Selection" }).getByText(name, { exact: true });
const undo = () => button("Undo").click().then(() => page.getByText("Undone.").waitFor());
/** Long enough that the next tap is no double tap. */
const pause = () => page.waitForTimeout(800);

/** @param {string} file */
async function stored(file) {
  /** @type {Page<Medium>} */
  const { items } = await callApi(`${albumPath()}/media`);
  const medium = items.find((item) => item.file === file);
  assert.ok(medium, file);
  return medium;
}

/** @type {(route: string, data: object, method?: string) => Promise<unknown>} */
const send = (route, data, method = "POST") => page.request.fetch(`${stack.origin}${albumPath()}/${route}`, { method, data, headers: HEADERS });

/** @type {(files: string[], name: string) => Promise<string>} */
const makePerson = async (files, name) => {
  const faces = await Promise.all(files.map(async (file) => ({ medium_id: (await stored(file)).id, face: 0 })));
  const { id } = await callApi(`${albumPath()}/people`, { faces });
  if (name) await send(`people/${id}`, { name }, "PATCH");
  return id;
};

/** @type {(pattern: string, meanwhile: () => Promise<unknown>) => Promise<void>} */
async function whileFailing(pattern, meanwhile) {
  await page.route(pattern, (route) => route.fulfill({ status: 503, body: "" }));
  await meanwhile();
  await page.getByText("The server answered with error 503.").first().waitFor();
  await page.unroute(pattern);
  expectRefusals(503);
}

/** @param {Locator} control */
async function expectInReach(control) {
  await control.waitFor();
  const isOnTop = (/** @type {Element} */ own) => {
    const { x, y, width, height } = own.getBoundingClientRect();
    return own.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  assert.ok(await control.evaluate(isOnTop), `${control} is covered, or off the screen`);
}

describe("slips", () => {
  useStack();

  test("“Whole day” takes only tiles that are shown, and loads the rest of a day", async () => {
    await page.goto(stack.link);
    await heading("Your album starts here").waitFor();
    const sameDay = (await differentPictures("202404", 12)).slice(2).map((file, index) => ({ ...file, name: at("0410", 10 + index) }));
    await addAndAnalyse([
      ...sameDay,
      await copyOf("astronaut", SHARP),
      await blurredCopyOf(page, "astronaut", BLURRED),
      await sideBySide(["astronaut", "grace-hopper"], BOTH),
      await copyOf("coffee", COFFEE),
      ...(await Promise.all(ADMIRALS.map((name) => copyOf("grace-hopper", name)))),
    ]);
    // A ranked list that ends after four, as a search by words does where its matches become weak.
    await page.route("**/search?*like=*", async (route) => {
      const found = await (await route.fetch()).json();
      await route.fulfill({ json: { ...found, items: found.items.slice(0, 4), next: null } });
    });
    await openMedium(at("0410", 15));
    await link("More like this").click();
    await expectCount(tiles(), 4);
    assert.equal(await button("Correct all that match…").count(), 0);
    await button("Select").click();
    await tiles().getByRole("link", { name: "0410" }).last().click();
    await action("Whole day").click();
    const shown = await tiles().getByRole("link", { name: "0410" }).count();
    await expectCount(page.locator(".tile :checked"), shown);
    await action("Delete").click();
    await page.getByRole("dialog", { name: new RegExp(`^Delete ${shown} photo`) }).getByText("Cancel").click();
    await page.unroute("**/search?*like=*");

    // Small pages that do not load by themselves stand in for a large album.
    await page.route("**/search?*", (route) => route.continue({ url: route.request().url().replace(/limit=\d+/, "limit=4") }));
    await page.evaluate(() => (IntersectionObserver.prototype.observe = () => {}));
    await goTo("Photos");
    await button("Select").click();
    await tileOf(at("0410", 19)).click();
    await action("Whole day").click();
    await page.getByText("10 selected").waitFor();
    await expectCount(page.locator(".tile :checked"), 10);
    await page.unroute("**/search?*");
  });

  test("a bulk action that fails keeps the selection, skips what was deleted, and can be undone", async () => {
    await send("marks", { media: [(await stored(at("0410", 10))).id], favorite: true });
    await page.reload();
    await button("Select").click();
    for (const hour of [10, 11, 12]) await tileOf(at("0410", hour)).click();
    await whileFailing("**/marks", () => action("Favourite").click());
    await expectCount(page.locator(".tile :checked"), 3);
    await send("deletions", { media: [(await stored(at("0410", 12))).id] });
    await action("Favourite").click();
    await expectCount(page.locator(".badge.favorite"), 2);
    await undo();
    await expectCount(page.locator(".badge.favorite"), 1);
    expectRefusals(404);
  });

  test("typed words outlast a filter, and a failed search shows no old results", async () => {
    await page.getByRole("searchbox").fill("April 2024");
    await page.getByLabel("Kind").selectOption("photo");
    await expectCount(tiles(), 9);
    assert.equal(await page.getByRole("searchbox").inputValue(), "April 2024");
    await page.getByRole("searchbox").fill("March 2024");
    await whileFailing("**/search?*", () => page.keyboard.press("Enter"));
    await expectCount(tiles(), 0);
    await button("Try again").click();
    await expectCount(tiles(), ADMIRALS.length);
  });

  test("an opened stack is hidden and dated as a whole, and its notice stays on its page", async () => {
    await openMedium(SHARP);
    await button("Hide").click();
    await button("Hide all 2").click();
    await button("Unhide").waitFor();
    assert.equal((await stored(BLURRED)).hidden, true);
    await undo();
    assert.equal((await stored(BLURRED)).hidden, false);

    const time = page.getByLabel("Date and time");
    await button("Date and place").click();
    await heading("Correct 2 photos and videos").waitFor();
    assert.equal(await time.inputValue(), "2024-05-03");
    await expectToFitPhone(page, "correction");
    await page.getByLabel("Calendar").fill("2019-02-01");
    assert.equal(await time.inputValue(), "2019-02-01");
    await time.fill("2108/5/3");
    await button("Save").click();
    await page.getByText("That date is in the future").waitFor();
    expectRefusals(400);
    await time.fill("２０２３年５月３日");
    await button("Save").click();
    await page.getByRole("heading", { name: /3 May 2023/ }).waitFor();
    await heading("Best of 2 shots").waitFor();

    await button("Date and place").click();
    await button("Remove earlier corrections…").click();
    await button("Remove corrections").click();
    await page.getByRole("heading", { name: /3 May 2024/ }).waitFor();
    await undo();
    assert.equal((await stored(BLURRED)).captured?.local, "2023-05-03T14:52:02");

    await button("Hide").click();
    await button("Only this shot").click();
    await button("Unhide").click();
    await page.getByText("Back in the timeline.").waitFor();
    await link("Previous").click();
    await expectCount(button("Undo"), 0);
  });

  test("a double tap reaches one face, and drawing over a found one can be undone", async () => {
    const [hana, grace] = [await makePerson([SHARP, BLURRED], "Hana"), await makePerson(ADMIRALS, "Grace")];
    const both = await stored(BOTH);
    const leftFirst = both.faces.map((face, index) => ({ face, index })).sort((a, b) => a.face.box[0] - b.face.box[0]);
    const answers = leftFirst.map(({ index }, side) => ({ faces: [{ medium_id: both.id, face: index }], is: [hana, grace][side] }));
    await send("answers", { answers });
    const owners = async () => (await stored(BOTH)).faces.map(({ person }) => person);
    const before = await owners();
    await openMedium(BOTH);
    // The second tap comes the moment that the next row has moved under the finger.
    await page.locator("[data-part=faces][tabindex]").evaluate((list) => {
      const tap = () => /** @type {HTMLElement} */ (list.querySelector("[data-part=isNot]")).click();
      const observer = new MutationObserver(() => (observer.disconnect(), tap()));
      observer.observe(list, { childList: true });
    });
    await button("Not this person").first().click();
    await button("Undo").waitFor();
    await pause();
    assert.equal((await owners()).filter(Boolean).length, 1);
    await undo();
    assert.deepEqual(await owners(), before);

    await button("Add a missed face").click();
    const [frame, box] = [await page.locator(".drawing").boundingBox(), leftFirst[0]?.face.box];
    assert.ok(frame && box && both.width);
    const [x, y, width, height] = /** @type {Api.Rect} */ (box.map((length) => (length * frame.width) / (both.width ?? 1)));
    await page.mouse.move(frame.x + x, frame.y + y);
    await page.mouse.down();
    await page.mouse.move(frame.x + x + width, frame.y + y + height);
    await page.mouse.up();
    await button("Say who it is…").click();
    await page.getByLabel("Find by name").fill("ｇｒａ");
    await page.keyboard.press("Enter");
    await expectCount(link("Grace"), 2);
    await undo();
    assert.deepEqual(await owners(), before);
  });

  test("a person made from a drawn face has a picture, and the face can go to a hidden person", async () => {
    await openMedium(COFFEE);
    await button("Add a missed face").click();
    await button("Say who it is…").click();
    await page.getByLabel("Find by name").fill("Mio");
    await button("Someone new: Mio").click();
    await link("Mio").click();
    await page.locator(".portrait .cut-out img").waitFor();
    await link("Split…").click();
    await page.getByRole("checkbox").check();
    await button("Make a new person").click();
    await heading("Unnamed").waitFor();
    await undo();
    await heading("Mio").waitFor();

    const grace = (await stored(ADMIRALS[0] ?? "")).faces[0]?.person;
    await send(`people/${grace}`, { hidden: true }, "PATCH");
    await tileOf(COFFEE).click();
    await button("This is…").click();
    await button("Grace hidden").click();
    await link("Grace").waitFor();
    assert.deepEqual((await stored(COFFEE)).drawn_faces.map(({ person }) => person), [grace]);
    await send(`people/${grace}`, { hidden: false }, "PATCH");
  });

  test("the page of someone who is merged away says so, and stops asking", async () => {
    await goTo("People");
    await page.getByRole("link", { name: "Mio" }).click();
    await heading("Mio").waitFor();
    await send(`people/${(await stored(SHARP)).faces[0]?.person}/merge`, { from: page.url().split("/").at(-1) });
    await heading("This is not here").waitFor();
    expectRefusals(404);
  });

  test("the review keeps its answers through Back, a failure and a deletion, takes a name, and is undone", async () => {
    const [group, deleted, first, second] = [at("0701"), at("0702"), at("0703"), at("0704")];
    await goTo("People");
    await addAndAnalyse(await Promise.all([group, deleted, first, second].map((name) => copyOf("grace-hopper", name))));
    const grace = (await stored(ADMIRALS[0] ?? "")).faces[0]?.person;
    const groups = [];
    for (const file of [group, deleted, first, second]) groups.push(await makePerson([file], ""));
    await link("Review faces").click();
    const about = async (/** @type {string} */ file) =>
      page.locator(".question").filter({ has: page.locator(`a:first-child[href$='${(await stored(file)).id}']`) });
    await button("Skip these").click();
    while (!(await button("Ask them again").or(button("Skip these")).textContent())?.startsWith("Ask")) {
      await page.locator("main:not([inert])").getByText("Skip these").click({ timeout: 1000 }).catch(() => {});
    }
    await page.getByRole("heading", { name: /^You skipped \d+ questions/ }).waitFor();
    await button("Ask them again").click();

    for (const file of [group, deleted]) await (await about(file)).getByRole("button", { name: "Yes" }).click();
    await (await about(first)).getByText("It is someone else…").click();
    await page.getByLabel("Find by name").fill("Ren");
    await button("Someone new: Ren").click();
    await (await about(second)).getByText("It is someone else…").click();
    await button("Ren").click();
    await page.getByText(/^4 of \d+ answered/).waitFor();
    await page.goBack();
    await link("Review faces").click();
    await whileFailing("**/merge", () => button("Save and go on").click());
    await page.getByText(/^[2-4] of \d+ answered/).waitFor();
    await button("Save and go on").click();
    await button("Undo").waitFor();
    const owners = () => Promise.all([group, deleted, first, second].map(async (file) => (await stored(file)).faces[0]?.person));
    const [one, , ren, alsoRen] = await owners();
    assert.deepEqual([one, alsoRen, (await callApi(`${albumPath()}/people/${ren}`)).name], [grace, ren, "Ren"]);
    await undo();
    assert.deepEqual(await owners(), groups);

    await page.reload();
    await page.getByText(/^4 of \d+ answered/).waitFor();
    await send("deletions", { media: [(await stored(deleted)).id] });
    await button("Save and go on").click();
    await page.getByText("1 answer was about a picture or a person that is gone.").waitFor();
    assert.equal((await stored(group)).faces[0]?.person, grace);
    expectRefusals(404);
  });

  test("the admin's own share link leaves them the admin", async () => {
    const { secret } = await callApi(`${albumPath()}/keys`, { access: "read" });
    const tab = await page.context().newPage();
    await tab.goto(`${stack.origin}/#token=${secret}`);
    await tab.getByText(/^You are still signed in as yourself/).waitFor();
    await tab.close();
    assert.equal((await callApi("/v1/session")).admin, true);
  });

  test("on a phone, a long press selects, the filters fold, and no bar covers another", async () => {
    const phone = await openPage(browser, errors, { viewport: PHONE, hasTouch: true, isMobile: true });
    const own = (/** @type {string} */ name) => phone.getByRole("button", { name, exact: true });
    await phone.goto(stack.link);
    await expectInReach(phone.locator(".tile a").first());
    await expectToFitPhone(phone, "timeline");
    assert.equal(await phone.getByLabel("Period").isVisible(), false);
    await own("Filters").tap();
    await phone.getByLabel("Period").waitFor();
    await phone.locator(".tile").last().scrollIntoViewIfNeeded();
    await expectInReach(own("Select"));

    await phone.locator("#file-picker").setInputFiles(await copyOf("coffee", COFFEE));
    await own("Close").waitFor({ timeout: 120_000 });
    const tile = phone.locator(".tile").getByRole("link", { name: BOTH });
    await tile.evaluate((shown) => shown.scrollIntoView({ block: "center" }));
    const { x = 0, y = 0 } = (await tile.boundingBox()) ?? {};
    const finger = await phone.context().newCDPSession(phone);
    await finger.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: x + 60, y: y + 60 }] });
    await phone.getByText("1 selected").waitFor();
    await finger.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    for (const name of ["Whole day", "Done", "Close"]) await expectInReach(own(name));
    await expectToFitPhone(phone, "long-press");
    await phone.getByText("1 selected").waitFor();

    await own("Done").tap();
    await tile.tap();
    await own("Add a missed face").tap();
    await expectInReach(own("Say who it is…"));
    await expectToFitPhone(phone, "drawing-by-finger");
    await phone.context().close();
  });

  test("an album in Japanese has its page in Japanese", async () => {
    await goTo("Settings");
    await page.getByLabel("Language of this album").selectOption("ja");
    await heading("設定").waitFor();
    await expectToFitPhone(page, "settings-ja");
    await link("写真").click();
    await heading("2024年6月").waitFor();
    await page.getByText(/^写真・動画 \d+件$/).waitFor();
    await expectToFitPhone(page, "timeline-ja");
    await tileOf(SHARP).click();
    await page.getByText(/^この写真は、.*ピント.*の点で優れています。/).waitFor();
    await expectToFitPhone(page, "medium-ja");
    assert.equal(await page.locator("html").getAttribute("lang"), "ja");
    await link("稼働状況").click();
    await heading("Status").waitFor();
  });
});
