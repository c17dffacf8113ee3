// What someone sees who builds an application on mekiki.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { runSql } from "./database.js";
import { page, stack, useStack } from "./fixture.js";
import { button, callApi, heading, link, MARKUP } from "./steps.js";

describe("an application's own ids and the reference", () => {
  useStack();

  test("the reference needs no key, and leads from a route to its types", async () => {
    await page.goto(`${stack.origin}/docs`);
    await page.getByRole("button", { name: "POST /v1/albums/{album}/records Read many" }).click();
    assert.equal(new URL(page.url()).hash, "#/default/read_batch");
    await page.locator(".response").first().getByRole("tab", { name: "Schema" }).click();
    const batch = page.locator(".opblock article", { has: button("Batch") });
    await batch.getByRole("button", { name: "Expand all" }).first().click();
    await batch.getByRole("button", { name: "focal_box" }).waitFor();
  });

  test("an album without a name goes by its external id", async () => {
    await page.goto(stack.link);
    await link("Status").waitFor();
    await callApi("/v1/albums", { external_id: MARKUP });
    await runSql("postgres", "update albums set paused = true where external_id is not null");
    await page.reload();
    await page.locator("option", { hasText: MARKUP }).waitFor({ state: "attached" });
    await link("Status").click();
    const backlogs = page.locator(".card", { has: heading("Largest backlogs") });
    await backlogs.getByRole("rowheader", { name: `${MARKUP} (paused)` }).waitFor();
  });
});
