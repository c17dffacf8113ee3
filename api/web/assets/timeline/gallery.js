// The results of a search as tiles, month by month.

import { element, fromTemplate, isShortcut } from "../common/dom.js";
import { endless } from "../common/endless.js";
import { formatMonth } from "../common/format.js";
import { keepPlace, savedPlace } from "../shell/place.js";
import { fromHere } from "../shell/routes.js";
import { dayOf, selection } from "./selection.js";
import { tile } from "./tile.js";
import { Trail } from "./trail.js";
import { say } from "../common/words.js";

/**
 * Coming back to a gallery, it loads as much as it had, and `resume` goes to the medium seen last.
 * @param {Visit["api"]} api
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {() => void} onChanged after the user has changed the media that they selected
 */
export async function gallery(api, query, signal, onChanged) {
  const [trail, from] = [new Trail(api, query, location.hash), fromHere()];
  const opened = Trail.latest?.home === trail.home ? Trail.latest.opened : -1;
  const wanted = Math.max(opened + 1, savedPlace().loaded ?? 0);
  const months = element("div");
  const stacked = query.best === "true";
  const selected = selection(api, { tiles: months, stacked, loadThrough, signal }, onChanged);
  /** @type {{heading: string, tiles: HTMLElement} | undefined} */
  let last;
  let lastDay = "";
  /** @type {Promise<void> | null} */
  let loading = null;

  /** @param {Medium} medium */
  const append = (medium) => {
    const ranking = query.text ? say("best-match-first") : say("most-alike-first");
    const heading = trail.ranked || !medium.captured ? ranking : formatMonth(medium.captured.local);
    if (last?.heading !== heading) {
      const month = fromTemplate("month", { heading: HTMLElement, tiles: HTMLElement });
      month.heading.textContent = heading;
      months.append(month.root);
      last = { heading, tiles: month.tiles };
    }
    const made = tile(api, medium, stacked, from);
    selected.register(medium, made);
    last.tiles.append(made.root);
    lastDay = dayOf(medium);
  };
  /** @param {number} [count] */
  const load = async (count) => {
    (await trail.loadMore(count)).forEach(append);
    if (!signal.aborted && location.hash === trail.home) keepPlace({ loaded: trail.length });
  };
  /** @param {number} [count] */
  const loadMore = (count) => (loading ??= load(count).finally(() => (loading = null)));
  /** @param {string} day a ranked list has no order of days, and stays as it is */
  async function loadThrough(day) {
    while (!trail.ranked && trail.hasMore && lastDay >= day && !signal.aborted) await loadMore();
  }

  do await loadMore(wanted - trail.length);
  while (trail.hasMore && trail.length < wanted && !signal.aborted);
  if (!signal.aborted) Trail.latest = trail;

  const links = () => [...months.querySelectorAll("a")];
  months.addEventListener("keydown", (event) => isShortcut(event) && moveFocus(links(), event));
  const resume = () => {
    const link = opened < 0 ? undefined : (links()[opened] ?? links().at(-1));
    link?.focus({ preventScroll: true });
    const { top = 0, bottom = 1 } = link?.getBoundingClientRect() ?? {};
    if (bottom <= 0 || top >= window.innerHeight) link?.scrollIntoView({ block: "center" });
  };
  const root = element("div", {}, selected.starter, months, endless({ hasMore: () => trail.hasMore, loadMore, signal }));
  const { ranked, unsearched, understood } = trail;
  return { root, isEmpty: trail.length === 0, ranked, unsearched, understood, resume, isSelecting: selected.isActive };
}

/**
 * @param {HTMLElement[]} links
 * @param {KeyboardEvent} event
 */
function moveFocus(links, event) {
  const position = links.findIndex((link) => link === event.target);
  const from = links[position];
  if (!from || !event.key.startsWith("Arrow")) return;
  const forwards = event.key === "ArrowRight" || event.key === "ArrowDown";
  const ahead = forwards ? links.slice(position + 1) : links.slice(0, position).reverse();
  const to = event.key === "ArrowLeft" || event.key === "ArrowRight" ? ahead[0] : nearestInNextRow(from, ahead);
  if (!to) return;
  event.preventDefault();
  to.focus();
}

/**
 * @param {HTMLElement} from
 * @param {HTMLElement[]} ahead
 */
function nearestInNextRow(from, ahead) {
  const origin = from.getBoundingClientRect();
  const middle = (/** @type {DOMRect} */ box) => box.left + box.width / 2;
  const inOneRow = (/** @type {DOMRect} */ a, /** @type {DOMRect} */ b) => a.top < b.bottom && b.top < a.bottom;
  /** @type {{link: HTMLElement, box: DOMRect, distance: number} | undefined} */
  let nearest;
  for (const link of ahead) {
    const box = link.getBoundingClientRect();
    if (inOneRow(box, origin)) continue;
    if (nearest && !inOneRow(box, nearest.box)) break;
    const distance = Math.abs(middle(box) - middle(origin));
    if (!nearest || distance < nearest.distance) nearest = { link, box, distance };
  }
  return nearest?.link;
}
