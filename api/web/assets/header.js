// The bar with the sections and the album chooser.

import { find, partsOf } from "./dom.js";
import { peopleLink, photosLink, revisit, settingsLink } from "./routes.js";

const header = partsOf(find(document, "#header", HTMLElement), {
  home: HTMLAnchorElement,
  photos: HTMLAnchorElement,
  people: HTMLAnchorElement,
  settings: HTMLAnchorElement,
  albums: HTMLSelectElement,
});
header.albums.addEventListener("change", () => location.assign(photosLink(header.albums.value)));
for (const link of [header.home, header.photos, header.people, header.settings]) {
  // A link to the current address would do nothing.
  link.addEventListener("click", () => link.hash === location.hash && revisit());
}

/**
 * @param {Visit} visit
 * @param {Album[]} albums
 */
export function showHeader({ album, route }, albums) {
  const { home, photos, people, settings } = header;
  home.href = photos.href = photosLink(album.id);
  people.href = peopleLink(album.id);
  settings.href = settingsLink(album.id);
  const current = { people, split: people, settings }[route.section] ?? photos;
  for (const link of [photos, people, settings]) {
    link.setAttribute("aria-current", link === current ? "page" : "false");
  }
  const choices = albums.includes(album) ? albums : [album, ...albums];
  header.albums.replaceChildren(...choices.map(({ name, id }) => new Option(name, id)));
  header.albums.value = album.id;
  header.albums.hidden = choices.length < 2;
  header.root.hidden = false;
}

export function hideHeader() {
  header.root.hidden = true;
}
