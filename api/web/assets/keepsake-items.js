// The items of a movie or a photobook, each with why it was picked.

import { fromTemplate } from "./dom.js";
import { describe, formatDay } from "./format.js";
import { whyPicked } from "./keepsake-words.js";
import { acting, notify } from "./notices.js";
import { NEXT_BEST, pickReplacement } from "./replacement-picker.js";
import { mediumLink } from "./routes.js";

/**
 * @param {Visit} visit
 * @param {Keepsake} keepsake
 * @param {(changed: Keepsake) => Promise<void>} update
 */
export async function itemEntries({ album, api }, keepsake, update) {
  const { id, kind, items } = keepsake;
  const media = items.length > 0 ? (await api.media(items.map((item) => item.medium_id))).items : [];
  return items.map(({ medium_id: mediumId, reasons }, index) => {
    const view = fromTemplate("keepsake-item", {
      link: HTMLAnchorElement,
      picture: HTMLImageElement,
      place: HTMLElement,
      date: HTMLElement,
      reasons: HTMLElement,
      swap: HTMLButtonElement,
      drop: HTMLButtonElement,
    });
    const medium = media.find((candidate) => candidate.id === mediumId);
    view.link.href = mediumLink(album.id, mediumId);
    view.picture.src = api.fileUrl(mediumId, "thumbnail");
    view.picture.alt = medium ? describe(medium) : "";
    view.place.textContent = kind === "movie" ? String(index + 1) : index === 0 ? "Cover" : `Page ${index}`;
    view.date.textContent = medium?.captured ? formatDay(medium.captured.local) : "";
    view.reasons.textContent = whyPicked(reasons);

    view.swap.onclick = acting(async () => {
      const replacement = await pickReplacement(api, keepsake);
      if (!replacement) return;
      await update(await api.swapItem(id, mediumId, replacement === NEXT_BEST ? {} : { with: replacement }));
      notify("Swapped. The new one takes its place by date.");
    });
    view.drop.onclick = acting(async () => {
      const changed = await api.dropItem(id, mediumId);
      await update(changed);
      notify(changed.items.length < items.length ? "Taken out." : "Taken out, and the next best comes in.");
    });
    return view.root;
  });
}
