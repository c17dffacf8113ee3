// The page's main paths, in the order in which a family would take them. Each test builds on the
// album that the ones before it leave.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, test } from "node:test";

import { BROWSER_ZONE, openPage } from "./browser.js";
import { browser, errors, page, stack, useStack } from "./fixture.js";
import { blurredCopyOf, clipOf, copyOf } from "./media.js";
import { albumPath, button, callApi, expectCount, goTo, heading, link, MARKUP, openMedium, tileOf } from "./steps.js";

/** @typedef {import("playwright-core").Locator} Locator */

const [SHARP, BLURRED] = ["IMG_20240503_145201.jpg", "IMG_20240503_145202.jpg"];
const ASTRONAUTS = ["IMG_20240410_100000.jpg", "IMG_20240412_100000.jpg"];
const ADMIRALS = ["IMG_20240301_100000.jpg", "IMG_20240302_100000.jpg", "IMG_20240303_100000.jpg"];
const CAT = `${MARKUP} 2023-12-24.jpg`;
const COFFEE = "IMG_20231201_080000.jpg";
const CLIP = "VID_20240601_120000.webm";
/** The burst counts once. */
const TILES = 8;
const ANALYSIS = { timeout: 120_000 };

const tiles = () => page.locator(".tile");

describe("the web page", () => {
  useStack();

  test("the printed link signs in, leaves the address, and makes an album in the browser's zone", async () => {
    await page.goto(stack.link);
    await heading("Your album starts here").waitFor();
    assert.doesNotMatch(page.url(), /token/);
    const { name, timezone } = await callApi(albumPath());
    assert.deepEqual([name, timezone], ["default", BROWSER_ZONE]);
    const cookies = await page.context().cookies();
    assert.deepEqual(cookies.map(({ httpOnly, sameSite }) => [httpOnly, sameSite]), [[true, "Strict"]]);
  });

  test("picked and dropped files are followed through analysis", async () => {
    const files = await Promise.all([
      blurredCopyOf(page, "astronaut", BLURRED),
      ...[SHARP, ...ASTRONAUTS].map((name) => copyOf("astronaut", name)),
      ...ADMIRALS.map((name) => copyOf("grace-hopper", name)),
      copyOf("cat", CAT),
      { name: "broken.jpg", mimeType: "image/jpeg", buffer: Buffer.from("no picture") },
    ]);
    const chooser = page.waitForEvent("filechooser");
    await button("Choose photos and videos").click();
    await (await chooser).setFiles(files);
    await page.getByText(/^Analysing: \d of 9$/).waitFor();

    const dropped = { name: COFFEE, bytes: [...(await copyOf("coffee", COFFEE)).buffer] };
    const dataTransfer = await page.evaluateHandle(({ name, bytes }) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    }, dropped);
    await page.dispatchEvent("main", "dragover", { dataTransfer });
    await page.getByText("Drop to add to the album").waitFor();
    await page.dispatchEvent("#drop-hint", "drop", { dataTransfer });

    await button("Close").waitFor(ANALYSIS);
    assert.equal(await page.locator("#uploads summary").innerText(), "9 files added, 1 not");
    assert.match(await page.locator("[data-state=rejected]").innerText(), /^broken\.jpg/);
    await link(CAT).waitFor();
    await button("Close").click();
    await expectCount(tiles(), TILES);
  });

  test("the timeline goes by month, stacks a burst, and pages on by itself", async () => {
    // Small pages stand in for a large album.
    await page.route("**/search?*", (route) => {
      return route.continue({ url: route.request().url().replace(/limit=\d+/, "limit=3") });
    });
    await page.reload();
    await tileOf(ADMIRALS[0] ?? "").scrollIntoViewIfNeeded();
    await expectCount(tiles(), TILES);
    await page.unroute("**/search?*");
    const months = await page.locator(".month h2").allInnerTexts();
    assert.deepEqual(months, ["May 2024", "April 2024", "March 2024", "December 2023"]);
    assert.match(await page.locator(".stacked").getByRole("link", { name: SHARP }).innerText(), /2\s+shots/);
  });

  test("filters combine, and live in the address", async () => {
    await page.getByLabel("Period").selectOption("2024-Q2");
    await expectCount(tiles(), 3);
    await button("Best shots only").click();
    await expectCount(tiles(), 4);
    await page.reload();
    await expectCount(tiles(), 4);
    await page.getByLabel("Kind").selectOption("video");
    await heading("Nothing matches").waitFor();
    await page.getByLabel("Kind").selectOption("");
    await page.getByLabel("Period").selectOption("");
    await page.getByLabel("Subject").selectOption({ label: "Cat (1)" });
    await tileOf(CAT).waitFor();
    await expectCount(tiles(), 1);
    await button("Clear filters").click();
    await expectCount(tiles(), TILES);
  });

  test("findings are drawn where the record puts them, and the workflow is linked", async () => {
    await openMedium(SHARP);
    /** @type {Medium} */
    const { id, faces, width, height } = await callApi(`${albumPath()}/media/${page.url().split("/").at(-1)}`);
    assert.equal(await page.locator(".box:visible, .bones:visible").count(), 0, "nothing is drawn until it is asked for");
    for (const layer of ["Faces", "Skeletons", "Subjects"]) await button(layer).click();
    const picture = await page.locator(".frame img").boundingBox();
    const drawn = await page.locator(".box.faces").first().boundingBox();
    assert.ok(picture && drawn && faces[0] && width && height);
    assert.ok(Math.abs(((drawn.x - picture.x) / picture.width) * width - faces[0].box[0]) < 2);
    assert.ok(Math.abs(((drawn.y - picture.y) / picture.height) * height - faces[0].box[1]) < 2);
    await page.locator(".box.subjects", { hasText: "person" }).first().waitFor();
    await page.locator(".bones").first().waitFor();
    await button("Skeletons").click();
    assert.equal(await page.locator(".bones").first().isVisible(), false);
    const workflow = new URL((await link("See its workflow in Temporal").getAttribute("href")) ?? "");
    assert.equal(workflow.searchParams.get("query"), `MekikiMedium="${id}"`);
  });

  test("a burst says why a shot won or lost, and a pin overrules it", async () => {
    await page.getByText(/^This shot won because it is sharper/).waitFor();
    await link(BLURRED).click();
    await page.getByText(/^The best shot won because it is sharper/).waitFor();
    await button("Pin as the best shot").click();
    await page.getByText("This shot was pinned by hand, although the runner-up scores higher.").waitFor();
    await openMedium(BLURRED);
    await button("Unpin, and let mekiki choose").click();
    await heading("One of 2 shots").waitFor();
  });

  test("the keyboard opens, turns, marks a favourite and comes back to its place", async () => {
    await goTo("Photos");
    await tileOf(SHARP).focus();
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: /12 April 2024/ }).waitFor();
    await page.locator("a[href][aria-label=Next]").waitFor();
    await page.keyboard.press("ArrowRight");
    await page.getByRole("heading", { name: /10 April 2024/ }).waitFor();
    await page.keyboard.press("f");
    await page.getByRole("button", { name: "Favourite", pressed: true }).waitFor();
    await page.keyboard.press("Escape");
    await page.locator(".tile a:focus").getByAltText(ASTRONAUTS[0] ?? "").waitFor();
    await button("Favourites").click();
    await expectCount(tiles(), 1);
  });

  test("“more like this” puts the same picture first", async () => {
    await openMedium(ADMIRALS[0] ?? "");
    await link("More like this").click();
    await heading("Most alike first").waitFor();
    assert.match((await tiles().locator("img").first().getAttribute("alt")) ?? "", /March 2024/);
  });

  test("names and file names stay text", async () => {
    await openMedium(CAT);
    await page.getByRole("definition").getByText(CAT).waitFor();
    await openMedium(SHARP);
    await link("Unnamed").click();
    await page.getByLabel("Name", { exact: true }).fill(MARKUP);
    await page.getByLabel("Birth date").fill("2023-01-01");
    await button("Save").click();
    await heading(MARKUP).waitFor();
    await tileOf(SHARP).click();
    await page.locator(".box.faces").getByText(MARKUP).waitFor();
    await page.getByText("16 months old").waitFor();
    await goTo("Photos");
    await button(MARKUP).click();
    await expectCount(tiles(), 3);
    assert.equal(await page.locator("img[src=x]").count(), 0);
  });

  test("people are named, split and merged", async () => {
    await goTo("People");
    await expectCount(page.locator(".person-card"), 2);
    await page.getByRole("textbox", { name: "Name" }).fill("Grace Hopper");
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "Grace Hopper" }).click();
    await link("Split…").click();
    await page.getByRole("checkbox").first().check();
    await button("Make a new person").click();
    await heading("Unnamed").waitFor();
    await expectCount(tiles(), 1);
    await button("Merge…").click();
    await button("Grace Hopper").click();
    await button("Merge").click();
    await heading("Grace Hopper").waitFor();
    await expectCount(tiles(), ADMIRALS.length);
  });

  test("a form that was left open erases nothing that was set meanwhile, and a person can be deleted", async () => {
    await button("Name and birth date").click();
    const person = `${albumPath()}/people/${page.url().split("/").pop()}`;
    const headers = { "X-Mekiki-Page": "1" };
    await page.request.patch(stack.origin + person, { data: { birth_date: "1906-12-09" }, headers });
    await button("Save").click();
    await page.getByText(/born .*1906/).waitFor();

    const [{ id }] = (await callApi(`${albumPath()}/search?people=${person.split("/").pop()}`)).items;
    const other = await callApi(`${albumPath()}/people`, { faces: [{ medium_id: id, face: 0 }] });
    await page.request.patch(`${stack.origin}${albumPath()}/people/${other.id}`, { data: { name: "Wrong" }, headers });
    const face = `${stack.origin}${albumPath()}/media/${id}/faces/0`;
    await page.request.patch(face, { data: { is: person.split("/").pop() }, headers });
    await goTo("People");
    await page.getByRole("link", { name: "Wrong" }).click();
    await button("Delete…").click();
    await button("Delete").click();
    await heading("People").waitFor();
    await expectCount(page.locator(".person-card"), 2);
  });

  test("people filter the timeline: any of them, or all together", async () => {
    await goTo("Photos");
    await button("Grace Hopper").click();
    await expectCount(tiles(), 3);
    await button(MARKUP).click();
    await expectCount(tiles(), 6);
    await button("All together").click();
    await heading("Nothing matches").waitFor();
  });

  test("a face is taken from a person and given back", async () => {
    await openMedium(ADMIRALS[0] ?? "");
    await button("Not this person").click();
    await page.getByText("Not recognised").waitFor();
    await button("This is…").click();
    await page.getByLabel("Find by name").fill("hopper");
    await expectCount(page.locator(".choices button"), 1);
    await button("Grace Hopper").click();
    await link("Grace Hopper").waitFor();
  });

  test("a video plays, and an appearance leads to its frame", async () => {
    await page.locator("#file-picker").setInputFiles(await clipOf(page, "grace-hopper", CLIP));
    await button("Close").click(ANALYSIS);
    await openMedium(CLIP);
    await page.getByRole("button", { name: /^Grace Hopper, 0:0/ }).first().click();
    await page.locator(".box.faces").getByText("Grace Hopper").waitFor();
    await page.locator("video").evaluate((/** @type {HTMLVideoElement} */ video) => video.play());
    await page.waitForFunction(() => document.querySelector("video")?.ended);
  });

  test("a date and a place are corrected, for one medium and for all that match", async () => {
    const dialog = page.getByRole("dialog");
    await openMedium(COFFEE);
    await button("Date and place").click();
    await dialog.getByLabel("Date and time").fill("1991-08-31 23:00");
    await dialog.getByLabel("Place").fill("Springfield");
    await button("Save").click();
    await dialog.getByText("several towns have this name").waitFor();
    assert.match(errors.pop() ?? "", /400.*corrections/);
    await dialog.getByLabel("Place").fill("Kyoto, Japan");
    await button("Save").click();
    await link("Kyoto, Kyoto, Japan").click();
    await heading("August 1991").waitFor();
    await expectCount(tiles(), 1);

    await button("Correct all that match…").click();
    await dialog.getByLabel("Or shift by hours").fill("2");
    await button("Save").click();
    await heading("September 1991").waitFor();
    await button("Correct all that match…").click();
    await button("Remove earlier corrections…").click();
    await page.getByRole("dialog", { name: "Remove the corrections of 1 photo or video?" }).getByText("Remove corrections").click();
    await heading("Nothing matches").waitFor();
  });

  test("a medium is hidden, found again and deleted, and a person is hidden", async () => {
    await openMedium(COFFEE);
    await button("Hide").click();
    await button("Unhide").waitFor();
    await goTo("Photos");
    assert.equal(await tileOf(COFFEE).count(), 0);
    await button("Hidden").click();
    await tileOf(COFFEE).click();
    await button("Delete").click();
    await button("Delete for good").click();
    await heading("Nothing matches").waitFor();

    await goTo("People");
    await page.getByRole("link", { name: "Grace Hopper" }).click();
    await button("Hide").click();
    await button("Unhide").waitFor();
    await goTo("People");
    await expectCount(page.locator(".person-card"), 1);
    await link("Hidden people").click();
    await page.getByRole("link", { name: "Grace Hopper" }).waitFor();
  });

  test("a pasted read-only key shows the album on a phone, without editing controls", async () => {
    const { secret } = await callApi(`${albumPath()}/keys`, { access: "read" });
    const phone = await openPage(browser, errors, { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    /** @type {(ready: Locator, expected: string[]) => Promise<void>} */
    const expectButtons = async (ready, expected) => {
      await ready.waitFor();
      assert.deepEqual(await phone.getByRole("button").allInnerTexts(), expected);
      assert.equal(await phone.locator("input:visible").count(), 0);
      assert.equal(await phone.evaluate(() => document.documentElement.scrollWidth), 360);
    };
    await phone.goto(stack.origin);
    await phone.getByLabel("Key").fill("wrong");
    await phone.keyboard.press("Enter");
    await phone.getByText("That key was not accepted.").waitFor();
    await phone.getByLabel("Key").fill(secret);
    await phone.keyboard.press("Enter");
    await phone.getByRole("link", { name: SHARP }).click();
    await expectButtons(phone.getByText("Best of 2 shots"), ["Faces", "Skeletons", "Subjects"]);
    await phone.getByRole("link", { name: MARKUP }).click();
    await expectButtons(phone.getByRole("heading", { name: MARKUP }), []);
    await phone.getByRole("link", { name: "Settings" }).click();
    await expectButtons(phone.getByText("You can see, but not change, this album."), ["Sign out"]);
    await phone.getByRole("button", { name: "Sign out" }).click();
    await phone.getByLabel("Key").waitFor();
    assert.deepEqual(await phone.context().cookies(), []);
    await phone.context().close();
  });

  test("a page on another port cannot post with the cookie", async (t) => {
    const server = createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<p>Elsewhere"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());
    const elsewhere = await page.context().newPage();
    await elsewhere.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
    const target = `${stack.origin}${albumPath()}/uploads?name=planted.jpg`;

    // A port is no part of a site, so SameSite alone would let both of these through.
    const withHeader = await elsewhere.evaluate((url) => {
      const sent = fetch(url, { method: "POST", credentials: "include", body: "x", headers: { "X-Mekiki-Page": "1" } });
      return sent.then(() => "answered", () => "blocked");
    }, target);
    assert.equal(withHeader, "blocked");
    const answer = elsewhere.waitForResponse((response) => response.request().isNavigationRequest());
    await elsewhere.evaluate((action) => {
      const form = Object.assign(document.createElement("form"), { action, method: "post" });
      document.body.appendChild(form).submit();
    }, target);
    const refusal = await answer;
    assert.ok(await refusal.request().headerValue("cookie"));
    assert.ok([401, 403].includes(refusal.status()), `answered ${refusal.status()}`);
    await elsewhere.close();

    /** @type {Page<Medium>} */
    const { items } = await callApi(`${albumPath()}/media`);
    assert.ok(items.length > 0 && items.every(({ file }) => file !== "planted.jpg"));
  });

  test("settings change the zone and switch recognition off, and albums are kept apart", async () => {
    await goTo("Settings");
    await page.getByLabel("Time zone").selectOption("Europe/Lisbon");
    await button("Save time zone").click();
    await page.getByText("Time zone saved.").waitFor();
    await page.getByLabel("Recognise people").uncheck();
    await page.getByRole("dialog").getByText("Names, birth dates, your corrections and which photos those people are in are kept").waitFor();
    await button("Switch off and erase").click();
    await page.getByText("Face recognition is off.").waitFor();
    const { timezone, recognition } = await callApi(albumPath());
    assert.deepEqual([timezone, recognition], ["Europe/Lisbon", false]);

    await page.getByLabel("New album’s name").fill("Holidays");
    await button("Create album").click();
    await heading("Your album starts here").waitFor();
    await page.getByLabel("Album", { exact: true }).selectOption({ label: "default" });
    await tileOf(SHARP).waitFor();
  });
});
