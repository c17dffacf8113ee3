// The items of a movie or a photobook, each with why it was picked.

import { fromTemplate } from "../common/dom.js";
import { describe, formatDay } from "../common/format.js";
import { whyPicked } from "./wording.js";
import { acting, actingInList, notify } from "../shell/notices.js";
import { NEXT_BEST, pickReplacement } from "./replacement-picker.js";
import { fromHere, mediumLink } from "../shell/routes.js";
import { say } from "../common/words.js";

/** Earlier ones come back through “Add…”. */
const MOST_DROPPED_SHOWN = 100;

/**
 * @param {Visit} visit
 * @param {Api.Keepsake} keepsake
 * @param {(changed: Api.Keepsake) => Promise<void>} update
 */
export async function itemEntries({ album, api }, keepsake, update) {
  const { id, kind, items } = keepsake;
  const media = items.length > 0 ? (await api.media(items.map((item) => item.medium_id))).items : [];

  /** @type {(changed: Api.Keepsake, removed: string, words: string) => Promise<void>} */
  const showRemoval = async (changed, removed, words) => {
    await update(changed);
    const standIn = changed.items.find((item) => !items.some((old) => old.medium_id === item.medium_id));
    const isGone = !changed.items.some((item) => item.medium_id === removed);
    const undo = () => api.addItem(id, { medium_id: removed, in_place_of: standIn?.medium_id }).then(update);
    notify(words, isGone ? { undo } : {});
  };
  return items.map(({ medium_id: mediumId, reasons, page, small }, index) => {
    const view = fromTemplate("keepsake-item", {
      link: HTMLAnchorElement,
      picture: HTMLImageElement,
      place: HTMLElement,
      small: HTMLElement,
      date: HTMLElement,
      reasons: HTMLElement,
      swap: HTMLButtonElement,
      drop: HTMLButtonElement,
    });
    const medium = media.find((candidate) => candidate.id === mediumId);
    view.link.href = mediumLink(album.id, mediumId, fromHere());
    view.picture.src = api.fileUrl(mediumId, "thumbnail");
    view.picture.alt = medium ? describe(medium) : "";
    view.place.textContent = kind === "movie" ? String(index + 1) : index === 0 ? say("cover") : say("page-number", { page: page ?? index });
    view.small.hidden = !small;
    view.date.textContent = medium?.captured ? formatDay(medium.captured.local) : "";
    view.reasons.textContent = whyPicked(reasons);

    const isCover = kind === "photobook" && index === 0;
    view.swap.onclick = acting(async () => {
      const replacement = await pickReplacement(api, keepsake, isCover ? "cover" : "swap");
      if (!replacement) return;
      const changed = await api.swapItem(id, mediumId, replacement === NEXT_BEST ? {} : { with: replacement });
      await showRemoval(changed, mediumId, isCover ? say("cover-swapped") : say("swapped"));
    });
    view.drop.onclick = actingInList(async () => {
      const changed = await api.dropItem(id, mediumId);
      await showRemoval(changed, mediumId, changed.items.length < items.length ? say("taken-out") : say("taken-out-and-replaced"));
    });
    return view.root;
  });
}

/**
 * What the user took out, as far as it is still in the album and not hidden.
 * @param {Visit} visit
 * @param {Api.Keepsake} keepsake
 * @param {(changed: Api.Keepsake) => Promise<void>} update
 */
export async function droppedEntries({ api, session }, { id, dropped }, update) {
  if (dropped.length === 0 || session.access !== "write") return [];
  const media = (await api.media(dropped.slice(-MOST_DROPPED_SHOWN))).items.filter(({ hidden }) => !hidden);
  return media.map((medium) => {
    const view = fromTemplate("dropped-item", { picture: HTMLImageElement, back: HTMLButtonElement });
    view.picture.src = api.fileUrl(medium.id, "thumbnail");
    view.picture.alt = describe(medium);
    view.back.onclick = actingInList(() => api.addItem(id, { medium_id: medium.id }).then(update));
    return view.root;
  });
}
