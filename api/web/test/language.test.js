// The Fluent files have exactly the messages that the page names, and no screen of the family has words of its own.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

const ASSETS = new URL("../assets/", import.meta.url);
const IN_ENGLISH = /^(status|rollouts|plots|reference)\b/;

const read = (/** @type {string} */ name) => readFileSync(new URL(name, ASSETS), "utf8");
const files = readdirSync(ASSETS, { recursive: true, encoding: "utf8" });
const markup = files.filter((name) => name.endsWith(".html") && !IN_ENGLISH.test(name)).map(read).join("");
/** @type {(text: string, pattern: RegExp) => string[]} */
const found = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, match = ""]) => match))].sort();

test("each language has every message that the page names, and no other", () => {
  const scripts = files.filter((name) => name.endsWith(".js")).map(read).join("");
  const named = [...new Set([...found(markup, /\{([a-z-]+)\}/g), ...found(scripts, /\bsay\("([^"]+)"/g)])].sort();
  for (const language of ["en", "ja"]) assert.deepEqual(found(read(`language/${language}.ftl`), /^([a-z-]+) =/gm), named);
});

test("the family's markup has no text but names", () => {
  const texts = [...found(markup, />([^<>]+)</g), ...found(markup, /(?:aria-label|title|placeholder)="([^"]+)"/g)];
  const worded = texts.filter((text) => /[a-z]/i.test(text.replace(/\{[a-z-]+\}/g, "")));
  assert.deepEqual(worded, ["English", "mekiki", "mekiki’s page needs JavaScript."]);
});
