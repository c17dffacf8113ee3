// Renaming and deleting an album.

import { albumLabel } from "../shell/albums.js";
import { ask } from "../common/dialogs.js";
import { fromTemplate } from "../common/dom.js";
import { acting, notify } from "../shell/notices.js";
import { revisit } from "../shell/routes.js";
import { say } from "../common/words.js";

/**
 * @param {Visit["api"]} api
 * @param {Api.Album} album
 */
export function albumCard(api, album) {
  const view = fromTemplate("album-card", { form: HTMLFormElement, name: HTMLInputElement, delete: HTMLButtonElement });
  view.name.value = albumLabel(album);
  const rename = async () => {
    await api.changeAlbum({ name: view.name.value.trim() });
    notify(say("renamed"));
    revisit();
  };
  view.form.addEventListener("submit", acting(rename));
  view.delete.onclick = acting(async () => {
    if (!(await nameIsTyped(albumLabel(album)))) return;
    await api.deleteAlbum();
    location.replace("#");
    notify(say("album-deleted"));
  });
  return view.root;
}

/**
 * One wrong click must not cost a family its album.
 * @param {string} name
 */
async function nameIsTyped(name) {
  const view = fromTemplate("delete-album", { request: HTMLElement, name: HTMLInputElement, yes: HTMLButtonElement });
  view.request.textContent = say("type-the-name", { name });
  view.name.oninput = () => (view.yes.disabled = view.name.value.trim() !== name.trim());
  return (await ask(view.root)) === "yes";
}
