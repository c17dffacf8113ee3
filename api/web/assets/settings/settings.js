// The album's settings, new albums, and signing out.

import { albumCard } from "./album-card.js";
import { albumLabel, browserZone, createAlbum } from "../shell/albums.js";
import { confirmed } from "../common/dialogs.js";
import { fromTemplate } from "../common/dom.js";
import { picksMusic } from "../keepsakes/music-picker.js";
import { acting, notify } from "../shell/notices.js";
import { photosLink, revisit } from "../shell/routes.js";
import { signOut } from "../shell/session.js";
import { sharingCard } from "./sharing.js";
import { say } from "../common/words.js";

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function settingsView({ session, album, api }) {
  const view = fromTemplate("settings", {
    summary: HTMLElement,
    zoneForm: HTMLFormElement,
    zone: HTMLSelectElement,
    recognition: HTMLInputElement,
    movies: HTMLSelectElement,
    photobooks: HTMLInputElement,
    language: HTMLSelectElement,
    songNote: HTMLElement,
    song: HTMLButtonElement,
    removeSong: HTMLButtonElement,
    albumForm: HTMLFormElement,
    albumName: HTMLInputElement,
    access: HTMLElement,
    signOut: HTMLButtonElement,
  });
  /** @param {Api.Album} changed */
  const show = (changed) => {
    album = changed;
    view.summary.textContent = say("album-summary", { name: albumLabel(album), zone: album.timezone, on: album.recognition });
    view.zone.value = album.timezone;
    view.recognition.checked = album.recognition;
    view.movies.value = album.movies;
    view.photobooks.checked = album.photobooks;
    view.language.value = album.language;
    view.songNote.textContent = album.music_id ? say("song-is-set") : say("song-is-not-set");
    view.removeSong.hidden = !album.music_id;
  };
  const zones = new Set([album.timezone, browserZone(), "UTC", ...Intl.supportedValuesOf("timeZone")]);
  view.zone.append(...[...zones].sort().map((zone) => new Option(zone.replaceAll("_", " "), zone)));
  show(album);

  const saveZone = async () => {
    show(await api.changeAlbum({ timezone: view.zone.value }));
    notify(say("time-zone-saved"));
  };
  view.zoneForm.addEventListener("submit", acting(saveZone));

  const switchRecognition = async () => {
    const recognition = view.recognition.checked;
    try {
      if (!recognition && !(await confirmErasing())) return;
      album = await api.changeAlbum({ recognition });
      notify(say("recognition-switched", { on: recognition }));
    } finally {
      show(album);
    }
  };
  view.recognition.addEventListener("change", acting(switchRecognition));

  /** @param {Api.ChangeAlbum} changes */
  const saveSchedule = async (changes) => {
    try {
      album = await api.changeAlbum(changes);
      notify(say("saved"));
    } finally {
      show(album);
    }
  };
  view.movies.onchange = acting(() => saveSchedule({ movies: /** @type {Api.Movies} */ (view.movies.value) }));
  view.photobooks.onchange = acting(() => saveSchedule({ photobooks: view.photobooks.checked }));
  view.language.onchange = acting(async () => {
    await api.changeAlbum({ language: /** @type {Api.Language} */ (view.language.value) }).finally(revisit);
  });

  picksMusic(view.song, (file) => api.setAlbumMusic(file).then(show));
  view.removeSong.onclick = acting(() => api.setAlbumMusic(null).then(show));

  if (session.admin) view.albumForm.before(await sharingCard(api), albumCard(api, album));
  view.albumForm.hidden = !session.admin;
  const addAlbum = async () => location.assign(photosLink((await createAlbum(view.albumName.value.trim())).id));
  view.albumForm.addEventListener("submit", acting(addAlbum));

  view.access.textContent = say("your-rights", { rights: session.admin ? "admin" : session.access });
  const leave = async () => {
    await signOut();
    // Loading again leaves nothing of the album in the page.
    location.replace(location.pathname);
  };
  view.signOut.addEventListener("click", acting(leave));
  return { title: say("settings"), root: view.root };
}

function confirmErasing() {
  return confirmed({
    question: say("recognition-off-question"),
    consequence: say("recognition-off-consequence"),
    answer: say("recognition-off-answer"),
  });
}
