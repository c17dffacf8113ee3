// The album's settings, new albums, and signing out.

import { albumCard } from "./album-card.js";
import { albumLabel, browserZone, createAlbum } from "../shell/albums.js";
import { confirmed } from "../common/dialogs.js";
import { fromTemplate } from "../common/dom.js";
import { picksMusic } from "../keepsakes/music-picker.js";
import { acting, notify } from "../shell/notices.js";
import { photosLink } from "../shell/routes.js";
import { signOut } from "../shell/session.js";
import { sharingCard } from "./sharing.js";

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
    const recognition = album.recognition ? "on" : "off";
    view.summary.textContent = `Album “${albumLabel(album)}” · ${album.timezone} · face recognition ${recognition}`;
    view.zone.value = album.timezone;
    view.recognition.checked = album.recognition;
    view.movies.value = album.movies;
    view.photobooks.checked = album.photobooks;
    view.language.value = album.language;
    view.songNote.textContent = album.music_id ? "Movies without music of their own play your song." : "One song can play in all movies.";
    view.removeSong.hidden = !album.music_id;
  };
  const zones = new Set([album.timezone, browserZone(), "UTC", ...Intl.supportedValuesOf("timeZone")]);
  view.zone.append(...[...zones].sort().map((zone) => new Option(zone.replaceAll("_", " "), zone)));
  show(album);

  const saveZone = async () => {
    show(await api.changeAlbum({ timezone: view.zone.value }));
    notify("Time zone saved.");
  };
  view.zoneForm.addEventListener("submit", acting(saveZone));

  const switchRecognition = async () => {
    const recognition = view.recognition.checked;
    try {
      if (!recognition && !(await confirmErasing())) return;
      album = await api.changeAlbum({ recognition });
      notify(`Face recognition is ${recognition ? "on" : "off"}.`);
    } finally {
      show(album);
    }
  };
  view.recognition.addEventListener("change", acting(switchRecognition));

  /** @param {Api.ChangeAlbum} changes */
  const saveSchedule = async (changes) => {
    try {
      album = await api.changeAlbum(changes);
      notify("Saved.");
    } finally {
      show(album);
    }
  };
  view.movies.onchange = acting(() => saveSchedule({ movies: /** @type {Api.Movies} */ (view.movies.value) }));
  view.photobooks.onchange = acting(() => saveSchedule({ photobooks: view.photobooks.checked }));
  view.language.onchange = acting(() => saveSchedule({ language: /** @type {Api.Language} */ (view.language.value) }));

  picksMusic(view.song, (file) => api.setAlbumMusic(file).then(show));
  view.removeSong.onclick = acting(() => api.setAlbumMusic(null).then(show));

  if (session.admin) view.albumForm.before(await sharingCard(api), albumCard(api, album));
  view.albumForm.hidden = !session.admin;
  const addAlbum = async () => location.assign(photosLink((await createAlbum(view.albumName.value.trim())).id));
  view.albumForm.addEventListener("submit", acting(addAlbum));

  const albumRights = session.access === "write" ? "see and change" : "see, but not change,";
  view.access.textContent = session.admin
    ? "You can see and change every album."
    : `You can ${albumRights} this album.`;
  const leave = async () => {
    await signOut();
    // Loading again leaves nothing of the album in the page.
    location.replace(location.pathname);
  };
  view.signOut.addEventListener("click", acting(leave));
  return { title: "Settings", root: view.root };
}

function confirmErasing() {
  return confirmed({
    question: "Switch face recognition off?",
    consequence:
      "What mekiki has learnt of how this album’s faces look is erased. Your photos and videos stay. " +
      "Names, birth dates, your corrections and which photos those people are in are kept, and apply again if you " +
      "switch it back on. To erase those too, delete the people first.",
    answer: "Switch off and erase",
  });
}
