// One movie or photobook, kept up to date as it is changed and rendered.

import { fromTemplate, replaceEntries } from "../common/dom.js";
import { hasStatus } from "../common/http.js";
import { keepsakeControls } from "./controls.js";
import { droppedEntries, itemEntries } from "./items.js";
import { keepsakeResult } from "./result.js";
import { headingOf, summaryOf } from "./wording.js";
import { acting, notify, report } from "../shell/notices.js";
import { pickReplacement } from "./replacement-picker.js";
import { keepsakesLink, revisit } from "../shell/routes.js";
import { sleep } from "../common/sleep.js";
import { say } from "../common/words.js";

const WAIT_SECONDS = "30";
/** A finished one changes too: a failure is retried, or someone else edits it. */
const [PENDING_PAUSE_MS, IDLE_PAUSE_MS] = [2000, 15_000];

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function keepsakeView(visit) {
  const { album, api, route, signal } = visit;
  const view = fromTemplate("keepsake", {
    back: HTMLAnchorElement,
    heading: HTMLElement,
    summary: HTMLElement,
    result: HTMLElement,
    controls: HTMLElement,
    add: HTMLButtonElement,
    setAside: HTMLElement,
    items: HTMLElement,
    droppedSection: HTMLElement,
    dropped: HTMLElement,
  });
  let current = await api.keepsake(route.id);
  let following = new AbortController();
  let itemsShown = "";
  signal.addEventListener("abort", () => following.abort());
  const result = keepsakeResult(api);
  const controls = keepsakeControls(visit, current, show, remove);
  view.back.href = keepsakesLink(album.id);
  view.result.append(result.root);
  view.controls.append(controls.root);
  view.add.onclick = acting(async () => {
    const medium = await pickReplacement(api, current, "add");
    if (!medium) return;
    await show(await api.addItem(current.id, { medium_id: medium }));
    notify(current.kind === "movie" ? say("added") : say("added-in-place"));
  });

  /** @param {Api.Keepsake} keepsake */
  async function show(keepsake) {
    // Answers may overtake each other.
    if (signal.aborted || keepsake.revision < current.revision) return;
    current = keepsake;
    following.abort();
    following = new AbortController();
    nextChange(api, keepsake, following.signal)
      .then((changed) => changed && show(changed))
      .catch(report);

    view.heading.textContent = headingOf(keepsake);
    view.summary.textContent = `${keepsake.kind === "movie" ? say("movie") : say("photobook")} · ${summaryOf(keepsake)}`;
    if (view.root.isConnected) document.title = `${headingOf(keepsake)} · mekiki`;
    const away = keepsake.set_aside?.length ?? 0;
    view.setAside.textContent = away > 0 ? say("set-aside", { count: away }) : "";
    result.show(keepsake);
    controls.show(keepsake);
    const items = JSON.stringify([keepsake.items, keepsake.dropped]);
    if (items === itemsShown) return;
    const [entries, dropped] = await Promise.all([itemEntries(visit, keepsake, show), droppedEntries(visit, keepsake, show)]);
    if (keepsake !== current) return;
    itemsShown = items;
    replaceEntries(view.items, entries);
    replaceEntries(view.dropped, dropped);
    view.droppedSection.hidden = dropped.length === 0;
  }

  async function remove() {
    // Or a waiting request might find it gone first, and say "This is not here".
    following.abort();
    try {
      await api.deleteKeepsake(current.id);
    } catch (error) {
      await show(current);
      throw error;
    }
    if (!signal.aborted) location.replace(keepsakesLink(album.id));
    notify(say("deleted"));
  }

  await show(current);
  return { title: headingOf(current), root: view.root };
}

/**
 * @param {Visit["api"]} api
 * @param {Api.Keepsake} known
 * @param {AbortSignal} signal
 * @returns {Promise<Api.Keepsake | void>} nothing, once it is gone or no longer followed
 */
async function nextChange(api, known, signal) {
  const pending = known.state === "pending";
  if (!pending) await sleep(IDLE_PAUSE_MS);
  while (!signal.aborted) {
    try {
      const latest = await api.keepsake(known.id, { query: pending ? { wait: WAIT_SECONDS } : {}, signal });
      if (latest.revision !== known.revision || latest.state !== known.state) return latest;
    } catch (error) {
      // A new visit says why. Any other failure may pass.
      if (hasStatus(error, 401, 404) && !signal.aborted) return revisit();
    }
    await sleep(pending ? PENDING_PAUSE_MS : IDLE_PAUSE_MS);
  }
}
