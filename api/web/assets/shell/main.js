// Shows the view that the address names.

import { AlbumApi } from "../common/album-api.js";
import { chooseAlbum, existingAlbums, listAlbums } from "./albums.js";
import { element, find } from "../common/dom.js";
import { onFilesOffered } from "../uploads/file-offers.js";
import { showHeader, hideHeader } from "./header.js";
import { ApiError, hasStatus, messageOf } from "../common/http.js";
import { keepsakeView } from "../keepsakes/keepsake.js";
import { keepsakesView } from "../keepsakes/keepsakes.js";
import { mediumView } from "../medium/medium.js";
import { message } from "./message.js";
import { notAddedView } from "../uploads/not-added.js";
import { peopleView } from "../people/people.js";
import { personView } from "../people/person.js";
import { leavePlace, returnToPlace } from "./place.js";
import { recall, remember } from "./preferences.js";
import { reviewView } from "../people/review.js";
import { rolloutsView } from "../rollouts/rollouts.js";
import { ADMIN_SECTIONS, currentRoute, photosLink, revisit } from "./routes.js";
import { currentSession, followLink, takeToken } from "./session.js";
import { settingsView } from "../settings/settings.js";
import { signInView } from "./sign-in.js";
import { splitView } from "../people/split.js";
import { statusView } from "../status/status.js";
import { timelineView } from "../timeline/timeline.js";
import { UploadQueue } from "../uploads/queue.js";
import { showUploads } from "../uploads/tray.js";
import { hasWords, say, useLanguage } from "../common/words.js";

const main = find(document, "main", HTMLElement);
const uploads = new UploadQueue();
let stay = new AbortController();
/** @type {AlbumApi | null} */
let uploadTarget = null;

/** @param {Visit} visit */
function viewOf(visit) {
  switch (visit.route.section) {
    case "photos":
      return timelineView(visit);
    case "media":
      return mediumView(visit);
    case "people":
      return visit.route.id ? personView(visit) : peopleView(visit);
    case "split":
      return visit.session.access === "write" ? splitView(visit) : personView(visit);
    case "review":
      return visit.session.access === "write" ? reviewView(visit) : peopleView(visit);
    case "not-added":
      return notAddedView(visit);
    case "movies-and-books":
      return visit.route.id ? keepsakeView(visit) : keepsakesView(visit);
    case "settings":
      return settingsView(visit);
    default:
      throw new ApiError(404);
  }
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
async function prepare(signal) {
  const token = takeToken();
  if (!hasWords()) await useLanguage(likelyLanguage(), signal);
  if (token) await followLink(token);
  const route = currentRoute();
  if (ADMIN_SECTIONS.includes(route.section) && !route.album) return prepareAdminView(route, signal);
  const session = await currentSession();
  if (!session) return signedOut(Boolean(token));
  const albums = await listAlbums(session);
  const album = await chooseAlbum(albums, route.album);
  if (!album) throw new ApiError(404);
  await useLanguage(album.language, signal);
  signal.throwIfAborted();
  if (!route.album) history.replaceState(null, "", photosLink(album.id));
  remember("album", album.id);
  remember("language", album.language);
  enter({ session, album, route }, albums);
  return viewOf({ session, album, api: new AlbumApi(album.id), route, signal });
}

/** Before an album says which it is. */
const likelyLanguage = () => ((recall("language") ?? navigator.language).startsWith("ja") ? "ja" : "en");

/**
 * These need no album, and make none. They are in English.
 * @param {Route} route
 * @param {AbortSignal} signal
 */
async function prepareAdminView(route, signal) {
  await useLanguage("en", signal);
  try {
    const session = await currentSession();
    if (!session) return signedOut(false);
    const albums = await existingAlbums();
    const album = await chooseAlbum(albums, "");
    signal.throwIfAborted();
    enter({ session, album, route }, albums);
    if (!session.admin) return adminOnlyView();
  } catch (error) {
    // Without Postgres no session can be checked, but anyone may see what is down.
    if (!hasStatus(error, 503)) throw error;
    return statusView(route, signal, revisit);
  }
  return route.section === "rollouts" ? rolloutsView(route, signal) : statusView(route, signal);
}

/**
 * @param {Whereabouts} whereabouts
 * @param {Api.Album[]} albums
 */
function enter(whereabouts, albums) {
  const { session, album } = whereabouts;
  uploadTarget = album && session.access === "write" ? new AlbumApi(album.id) : null;
  document.body.classList.toggle("writable", uploadTarget !== null);
  showHeader(whereabouts, albums);
}

const homeLink = () => element("a", { className: "button", href: "#" }, say("back-to-photos"));

/** @returns {View} */
function adminOnlyView() {
  const text = say("admin-only-help");
  return { title: say("status"), root: message(say("admin-only"), text, homeLink()) };
}

/** @param {boolean} linkRefused */
function signedOut(linkRefused) {
  uploadTarget = null;
  hideHeader();
  return signInView(linkRefused);
}

/**
 * @param {unknown} error
 * @returns {View}
 */
function failureView(error) {
  if (hasStatus(error, 401)) return signedOut(false);
  const home = homeLink();
  if (hasStatus(error, 404)) {
    const text = say("not-here-help");
    return { title: say("not-found"), root: message(say("not-here"), text, home) };
  }
  const again = element("button", { className: "button primary", onclick: revisit }, say("try-again"));
  return { title: say("error"), root: message(say("did-not-work"), messageOf(error), again, home) };
}

async function show() {
  leavePlace();
  stay.abort();
  stay = new AbortController();
  const { signal } = stay;
  // A click must not reach the medium that the user has just left.
  main.inert = true;
  const view = await prepare(signal).catch(failureView);
  if (signal.aborted) return;
  document.title = `${view.title} · mekiki`;
  main.replaceChildren(view.root);
  main.inert = false;
  main.focus({ preventScroll: true });
  returnToPlace();
  view.shown?.();
}

showUploads(uploads);
onFilesOffered(() => {
  const target = uploadTarget;
  return target && ((files) => uploads.add(target, files));
});
window.addEventListener("hashchange", show);
show();
