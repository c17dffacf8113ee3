// One medium in a gallery.

import { fromTemplate } from "../common/dom.js";
import { describe, formatClock } from "../common/format.js";
import { mediumLink } from "../shell/routes.js";
import { say } from "../common/words.js";

/** Beyond these shapes a tile is cropped, so that a panorama does not take a whole row. */
const [NARROWEST, WIDEST] = [0.6, 2.2];

/**
 * Hidden shots are no part of a stack.
 * @param {Medium} medium
 */
export const shotsInStack = ({ burst, hidden }) => (burst && !hidden ? burst.size - burst.hidden : 1);

/**
 * @param {Visit["api"]} api
 * @param {Medium} medium
 * @param {boolean} stacked whether it stands for its whole burst
 * @param {Query} from
 */
export function tile(api, medium, stacked, from) {
  const view = fromTemplate("tile", {
    link: HTMLAnchorElement,
    select: HTMLInputElement,
    picture: HTMLImageElement,
    stack: HTMLElement,
    shots: HTMLElement,
    best: HTMLElement,
    video: HTMLElement,
    duration: HTMLElement,
    favorite: HTMLElement,
  });
  const aspect = (medium.width ?? 1) / (medium.height ?? 1);
  view.root.style.setProperty("--aspect", String(Math.min(Math.max(aspect, NARROWEST), WIDEST)));
  view.link.href = mediumLink(api.albumId, medium.id, medium.matched_at ? { ...from, at: String(medium.matched_at) } : from);
  view.picture.src = api.fileUrl(medium.id, "thumbnail");
  view.picture.alt = describe(medium);

  view.select.setAttribute("aria-label", say("select-file", { file: medium.file }));

  const shots = stacked ? shotsInStack(medium) : 1;
  view.root.classList.toggle("stacked", shots > 1);
  view.shots.textContent = String(shots);
  view.duration.textContent = formatClock(medium.duration ?? 0);
  if (shots < 2) view.stack.remove();
  if (stacked || !medium.burst?.best) view.best.remove();
  if (medium.kind !== "video") view.video.remove();
  if (!medium.favorite) view.favorite.remove();
  return { root: view.root, link: view.link, select: view.select };
}
