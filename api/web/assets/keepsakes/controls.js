// What the user can change in a movie or a photobook as a whole.

import { confirmed } from "../common/dialogs.js";
import { fromTemplate } from "../common/dom.js";
import { hasStatus, messageOf } from "../common/http.js";
import { acting, notify } from "../shell/notices.js";

/**
 * @param {Visit["api"]} api
 * @param {Api.Keepsake} first
 * @param {(changed: Api.Keepsake) => Promise<void>} update
 * @param {() => Promise<void>} remove
 */
export function keepsakeControls(api, { id, kind, period }, update, remove) {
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
    musicFile: HTMLInputElement,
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

  view.addMusic.onclick = () => view.musicFile.click();
  view.musicFile.onchange = acting(async () => {
    const [file] = view.musicFile.files ?? [];
    if (!file) return;
    view.addMusic.disabled = true;
    notify(`Sending ${file.name}…`);
    try {
      await update(await api.setMusic(id, file));
      notify("Music added.");
    } catch (error) {
      if (!hasStatus(error, 422)) throw error;
      notify(`${file.name} was not added. ${messageOf(error)}`, { failure: true });
    } finally {
      view.addMusic.disabled = false;
      view.musicFile.value = "";
    }
  });
  view.removeMusic.onclick = acting(() => api.removeMusic(id).then(update));

  view.choose.onclick = acting(async () => {
    const sure = await confirmed({
      question: "Choose again?",
      consequence: "mekiki picks again from the whole period. What you put in or took out stays that way.",
      answer: "Choose",
    });
    if (sure) await update(await api.makeKeepsake(kind, period));
  });
  view.delete.onclick = acting(async () => {
    const sure = await confirmed({
      question: `Delete this ${kind}?`,
      consequence: "Its photos and videos stay in the album. mekiki will not make it again unless you ask.",
      answer: "Delete for good",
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
    view.musicNote.textContent = keepsake.music ? "This movie has your music." : "Add a song from a file of your own.";
    view.addMusicLabel.textContent = keepsake.music ? "Change…" : "Add music…";
    view.removeMusic.hidden = !keepsake.music;
  };
  return { root: view.root, show };
}
