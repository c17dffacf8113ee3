// Selecting many of a gallery's media: by click, with Shift, by keyboard, or a whole day or burst.

import { showInDock } from "../shell/dock.js";
import { fromTemplate, isShortcut } from "../common/dom.js";
import { onLongPress } from "./long-press.js";
import { acting } from "../shell/notices.js";
import { selectionActions } from "./selection-actions.js";
import { otherShots } from "../common/stacks.js";
import { shotsInStack } from "./tile.js";
import { say } from "../common/words.js";

/** @typedef {ReturnType<typeof import("./tile.js").tile> & {medium: Medium}} Offer */

/** @param {Medium} medium */
export const dayOf = ({ captured }) => captured?.local.slice(0, 10) ?? "";

/**
 * It holds only tiles that are shown. A stack stands for all of its shots.
 * @param {Visit["api"]} api
 * @param {{tiles: HTMLElement, stacked: boolean, loadThrough: (day: string) => Promise<void>, signal: AbortSignal}} gallery
 * @param {() => void} onChanged
 */
export function selection(api, { tiles, stacked, loadThrough, signal }, onChanged) {
  const starter = fromTemplate("select", { button: HTMLButtonElement });
  const mayEdit = document.body.classList.contains("writable");
  const view = fromTemplate("selection-bar", {
    count: HTMLElement,
    day: HTMLButtonElement,
    burst: HTMLButtonElement,
    done: HTMLButtonElement,
  });
  /** @type {Offer[]} */
  const offers = [];
  /** @type {Map<string, Medium>} */
  const chosen = new Map();
  /** @type {Offer | undefined} where a range starts */
  let anchor;
  let active = false;

  const everyShot = async () => {
    const media = [...chosen.values()];
    return [...media, ...(await otherShots(api, media.filter(({ hidden }) => stacked && !hidden), false))];
  };
  const actions = selectionActions(api, view.root, everyShot, () => {
    stop();
    onChanged();
  });

  function draw() {
    const media = [...chosen.values()];
    tiles.classList.toggle("selecting", active);
    for (const { medium, select } of offers) select.checked = chosen.has(medium.id);
    starter.root.hidden = active;
    if (!active) view.root.remove();
    else if (!view.root.isConnected) showInDock(view.root, signal);
    view.count.textContent = say("selected", { count: media.reduce((sum, it) => sum + (stacked ? shotsInStack(it) : 1), 0) });
    view.day.disabled = media.length === 0;
    view.burst.hidden = stacked || !media.some(({ burst }) => burst);
    actions.show(media);
  }

  function start() {
    active = true;
    draw();
  }

  function stop() {
    [active, anchor] = [false, undefined];
    chosen.clear();
    draw();
  }

  /**
   * @param {Offer} offer
   * @param {boolean} asRange
   */
  function toggle(offer, asRange) {
    if (asRange && anchor) {
      const ends = [offers.indexOf(anchor), offers.indexOf(offer)];
      for (const { medium } of offers.slice(Math.min(...ends), Math.max(...ends) + 1)) chosen.set(medium.id, medium);
    } else if (!chosen.delete(offer.medium.id)) {
      chosen.set(offer.medium.id, offer.medium);
    }
    anchor = offer;
    start();
  }

  /**
   * Adds the tiles that share a value with a selected one.
   * @param {(medium: Medium) => string | undefined} valueOf
   */
  async function widen(valueOf) {
    await loadThrough([...chosen.values()].map(dayOf).sort()[0] ?? "");
    const values = new Set([...chosen.values()].map(valueOf).filter(Boolean));
    for (const { medium } of offers) if (values.has(valueOf(medium))) chosen.set(medium.id, medium);
    draw();
  }
  view.day.onclick = acting(() => widen(dayOf));
  view.burst.onclick = acting(() => widen(({ burst }) => burst?.id));
  starter.button.onclick = start;
  view.done.onclick = stop;

  const focused = () => offers.find(({ link }) => link === document.activeElement);
  tiles.addEventListener("keydown", (event) => {
    const offer = focused();
    if (!offer || !isShortcut(event) || !mayEdit) return;
    if (event.key === " ") {
      event.preventDefault();
      toggle(offer, event.shiftKey);
    } else if (event.shiftKey && event.key.startsWith("Arrow")) {
      // The gallery moves the focus after this.
      anchor = offer;
      setTimeout(() => toggle(focused() ?? offer, true));
    }
  });
  for (const part of [tiles, view.root]) part.addEventListener("keydown", ({ key }) => key === "Escape" && stop());

  /**
   * @param {Medium} medium
   * @param {Omit<Offer, "medium">} tile
   */
  function register(medium, tile) {
    const own = { ...tile, medium };
    offers.push(own);
    if (mayEdit) onLongPress(tile.link, () => toggle(own, false));
    tile.select.addEventListener("click", (event) => toggle(own, event.shiftKey));
    tile.link.addEventListener("click", (event) => {
      if (!active) return;
      event.preventDefault();
      toggle(own, event.shiftKey);
    });
  }
  return { starter: starter.root, register, isActive: () => active };
}
