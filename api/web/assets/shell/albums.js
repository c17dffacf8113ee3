// The albums that a session may see.

import { hasStatus, request } from "../common/http.js";
import { recall } from "./preferences.js";

const PATH = "/v1/albums";
const DEFAULT_NAME = "default";
/** An operator's key may see thousands; any of them still opens by its address. */
const MOST_LISTED = 500;

export const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/**
 * An album that was given no name is named by its id, and is better known by its external one.
 * @type {(album: Pick<Api.Album, "id" | "name" | "external_id">) => string}
 */
export const albumLabel = ({ id, name, external_id: externalId }) => (name === id ? (externalId ?? name) : name);

/** @type {(name: string) => Promise<Api.Album>} */
export const createAlbum = (name) => request("POST", PATH, { body: { name, timezone: browserZone() } });

/** @type {() => Promise<Api.Album[]>} */
export const existingAlbums = async () => (await request("GET", PATH, { query: { limit: String(MOST_LISTED) } })).items;

/**
 * Never empty for the admin, whose first visit makes an album.
 * @param {Api.Session} session
 * @returns {Promise<Api.Album[]>}
 */
export async function listAlbums(session) {
  const albums = await existingAlbums();
  if (albums.length > 0 || !session.admin) return albums;
  try {
    return [await createAlbum(DEFAULT_NAME)];
  } catch (error) {
    // The command line got there first.
    if (hasStatus(error, 409)) return existingAlbums();
    throw error;
  }
}

/**
 * The album of the address, or else the last one used.
 * @param {Api.Album[]} albums
 * @param {string} id
 * @returns {Promise<Api.Album | undefined>}
 */
export async function chooseAlbum(albums, id) {
  const withId = (/** @type {string | null} */ wanted) => albums.find((album) => album.id === wanted);
  if (id) return withId(id) ?? (albums.length < MOST_LISTED ? undefined : request("GET", `${PATH}/${id}`));
  return withId(recall("album")) ?? albums.find((album) => album.name === DEFAULT_NAME) ?? albums[0];
}
