// The page's addresses: `#/ALBUM/SECTION/ID?QUERY`.

import { withQuery } from "./http.js";

/** @returns {Route} */
export function currentRoute() {
  const [path = "", query] = location.hash.split("?");
  // These become parts of the API's paths, which an address must not be able to leave.
  const [, album = "", section = "", id = ""] = path.split("/").map((part) => part.replace(/[^\w-]/g, ""));
  return { album, section: section || "photos", id, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** @type {(album: string, query?: Query) => string} */
export const photosLink = (album, query = {}) => withQuery(`#/${album}/photos`, query);

/** @type {(album: string, id: string) => string} */
export const mediumLink = (album, id) => `#/${album}/media/${id}`;

/** @type {(album: string, query?: Query) => string} */
export const peopleLink = (album, query = {}) => withQuery(`#/${album}/people`, query);

/** @type {(album: string, id: string) => string} */
export const personLink = (album, id) => `#/${album}/people/${id}`;

/** @type {(album: string, id: string) => string} */
export const splitLink = (album, id) => `#/${album}/split/${id}`;

/** @type {(album: string) => string} */
export const settingsLink = (album) => `#/${album}/settings`;

/** Draws the current address anew. */
export function revisit() {
  window.dispatchEvent(new HashChangeEvent("hashchange"));
}
