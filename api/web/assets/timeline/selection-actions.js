// What the user can do with the media that they selected.

import { inBatches } from "../common/batches.js";
import { correctMedia } from "../common/correction.js";
import { confirmed } from "../common/dialogs.js";
import { partsOf } from "../common/dom.js";
import { countedMedia } from "../common/format.js";
import { markMedia } from "../common/marks.js";
import { acting, notify } from "../shell/notices.js";
import { say } from "../common/words.js";

/**
 * @param {Visit["api"]} api
 * @param {HTMLElement} bar
 * @param {() => Promise<Medium[]>} selected
 * @param {() => void} onChanged
 */
export function selectionActions(api, bar, selected, onChanged) {
  const view = partsOf(bar, {
    favorite: HTMLButtonElement,
    hide: HTMLButtonElement,
    correct: HTMLButtonElement,
    delete: HTMLButtonElement,
  });

  // A failure leaves the selection as it is, for another try.
  view.correct.onclick = acting(async () => correctMedia(api, await selected(), onChanged));
  view.delete.onclick = acting(async () => {
    const media = await selected();
    const values = { media: countedMedia(media.length) };
    const words = { question: say("delete-many-question", values), consequence: say("delete-many-consequence") };
    if (!(await confirmed({ ...words, answer: say("delete-for-good") }))) return;
    await inBatches(api, media, api.deleteMany);
    onChanged();
    notify(say("deleted-many", values));
  });

  /** @type {(name: "favorite" | "hidden", value: boolean) => Promise<void>} */
  const mark = async (name, value) => {
    const media = await selected();
    await markMedia(api, media, name, value, say("marked-many", { how: `${name}-${value}`, media: countedMedia(media.length) }), onChanged);
  };

  /** @param {Medium[]} media */
  const show = (media) => {
    const all = (/** @type {"favorite" | "hidden"} */ name) => media.length > 0 && media.every((medium) => medium[name]);
    const [favorite, hidden] = [!all("favorite"), !all("hidden")];
    view.favorite.textContent = favorite ? say("favourite") : say("unfavourite");
    view.favorite.onclick = acting(() => mark("favorite", favorite));
    view.hide.textContent = hidden ? say("hide") : say("unhide");
    view.hide.onclick = acting(() => mark("hidden", hidden));
    for (const button of [view.favorite, view.hide, view.correct, view.delete]) button.disabled = media.length === 0;
  };
  return { show };
}
