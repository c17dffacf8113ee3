// What the user can change in a movie or a photobook as a whole.

import { confirmed } from "../common/dialogs.js";
import { fromTemplate } from "../common/dom.js";
import { picksMusic } from "./music-picker.js";
import { acting } from "../shell/notices.js";
import { say } from "../common/words.js";

/**
 * @param {Visit} visit
 * @param {Api.Keepsake} first
 * @param {(changed: Api.Keepsake) => Promise<void>} update
 * @param {() => Promise<void>} remove
 */
export function keepsakeControls({ api, album }, { id, kind, period }, update, remove) {
  const view = fromTemplate("keepsake-controls", {
    form: HTMLFormElement,
    title: HTMLInputElement,
    shapeField: HTMLElement,
    shape: HTMLSelectElement,
    musicCard: HTMLElement,
    musicNote: HTMLElement,
    addMusic: HTMLButtonElement,
    addMusicLabel: HTMLElement,
    removeMusic: HTMLButtonElement,
    albumMusic: HTMLButtonElement,
    render: HTMLButtonElement,
    choose: HTMLButtonElement,
    delete: HTMLButtonElement,
  });
  view.shapeField.hidden = view.musicCard.hidden = kind !== "movie";

  // Only what was edited here is sent: someone else may have changed the other field meanwhile.
  const save = () => {
    const [title, shape] = [view.title.value.trim(), /** @type {Api.Shape} */ (view.shape.value)];
    const changes = { ...(title !== (shown?.title ?? "") && { title }), ...(shape !== shown?.shape && { shape }) };
    return api.changeKeepsake(id, changes).then(update);
  };
  view.form.addEventListener("submit", acting(save));
  view.render.onclick = acting(() => api.changeKeepsake(id, {}).then(update));

  picksMusic(view.addMusic, (file) => api.setMusic(id, file).then(update));
  view.albumMusic.onclick = acting(() => api.changeKeepsake(id, { album_music: true }).then(update));
  view.removeMusic.onclick = acting(() => api.removeMusic(id).then(update));

  view.choose.onclick = acting(async () => {
    const sure = await confirmed({
      question: say("choose-again-question"),
      consequence: say("choose-again-consequence"),
      answer: say("choose"),
    });
    if (sure) await update(await api.makeKeepsake({ kind, period, search: shown?.search }));
  });
  view.delete.onclick = acting(async () => {
    const sure = await confirmed({
      question: say("delete-one-question", { kind }),
      consequence: say("delete-keepsake-consequence"),
      answer: say("delete-for-good"),
    });
    if (sure) await remove();
  });

  /** @type {Api.Keepsake | undefined} */
  let shown;
  /** @param {Api.Keepsake} keepsake */
  const show = (keepsake) => {
    // A render that ends must not undo what the user is typing.
    if (keepsake.title !== shown?.title) view.title.value = keepsake.title ?? "";
    if (keepsake.shape !== shown?.shape) view.shape.value = keepsake.shape;
    shown = keepsake;
    const hasSong = Boolean(album.music_id) && keepsake.album_music;
    const otherwise = hasSong ? say("has-album-song") : say("has-no-music");
    view.musicNote.textContent = keepsake.music ? say("has-own-music") : otherwise;
    view.albumMusic.hidden = !album.music_id || hasSong || keepsake.music;
    view.addMusicLabel.textContent = keepsake.music ? say("change-music") : say("add-music");
    view.removeMusic.hidden = !keepsake.music && !hasSong;
  };
  return { root: view.root, show };
}
