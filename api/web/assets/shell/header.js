// The bar with the sections and the album chooser.

import { albumLabel } from "./albums.js";
import { find, partsOf } from "../common/dom.js";
import { forgetPlace } from "./place.js";
import { keepsakesLink, peopleLink, photosLink, revisit, rolloutsLink, settingsLink, statusLink } from "./routes.js";

const header = partsOf(find(document, "#header", HTMLElement), {
  home: HTMLAnchorElement,
  photos: HTMLAnchorElement,
  people: HTMLAnchorElement,
  keepsakes: HTMLAnchorElement,
  settings: HTMLAnchorElement,
  status: HTMLAnchorElement,
  rollouts: HTMLAnchorElement,
  albums: HTMLSelectElement,
});
header.albums.addEventListener("change", () => location.assign(photosLink(header.albums.value)));
const sections = [header.photos, header.people, header.keepsakes, header.settings, header.status, header.rollouts];
for (const link of [header.home, ...sections]) {
  link.addEventListener("click", () => {
    // Another section's link goes back to where the user was there. This section's goes to its top.
    if (link === header.home || link.getAttribute("aria-current") === "page") forgetPlace(link.hash);
    // A link to the current address would do nothing.
    if (link.hash === location.hash) revisit();
  });
}

/** @type {Map<string, string>} each album's timeline, with the filters that it had last */
const timelines = new Map();

/** @type {(albumId: string, address: string) => void} */
export const noteTimeline = (albumId, address) => void timelines.set(albumId, address);

/**
 * @param {Whereabouts} whereabouts
 * @param {Api.Album[]} albums
 */
export function showHeader({ session, album, route }, albums) {
  const { home, photos, people, keepsakes, settings, status, rollouts } = header;
  home.href = photos.href = album ? photosLink(album.id) : "#";
  people.hidden = keepsakes.hidden = settings.hidden = !album;
  if (album) {
    people.href = peopleLink(album.id);
    keepsakes.href = keepsakesLink(album.id);
    settings.href = settingsLink(album.id);
  }
  status.href = statusLink();
  rollouts.href = rolloutsLink();
  status.hidden = rollouts.hidden = !session.admin;
  const links = { people, split: people, review: people, "movies-and-books": keepsakes, settings, status, rollouts };
  const current = Object.entries(links).find(([section]) => section === route.section)?.[1] ?? photos;
  if (album && current !== photos) photos.href = timelines.get(album.id) ?? photosLink(album.id);
  for (const link of sections) link.setAttribute("aria-current", link === current ? "page" : "false");
  const choices = !album || albums.includes(album) ? albums : [album, ...albums];
  header.albums.replaceChildren(...choices.map((choice) => new Option(albumLabel(choice), choice.id)));
  header.albums.value = album?.id ?? "";
  header.albums.hidden = choices.length < 2;
  header.root.hidden = false;
}

export function hideHeader() {
  header.root.hidden = true;
}
