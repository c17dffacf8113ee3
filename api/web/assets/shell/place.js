// How far the user has come on a page. It is kept in the history entry, for Back and reload, and by the
// page's address, for the links that lead back to it.

/** @typedef {{scroll?: number, loaded?: number, review?: {questions: Api.Question[], replies: (Reply | null)[]}}} Place */

/** Safari refuses more than 100 changes of the history in ten seconds. */
const SAVE_AFTER_MS = 150;

/** @type {Map<string, Place>} */
const places = new Map();
/** @type {string | null} null while a page is being prepared */
let shownAddress = null;
let timer = 0;

/** @returns {Place} */
export const savedPlace = () => history.state ?? places.get(location.hash) ?? {};

/** @param {Place} changes */
export function keepPlace(changes) {
  const place = { ...savedPlace(), ...changes };
  history.replaceState(place, "");
  // A medium that is opened again starts at its picture.
  if (!location.hash.includes("/media/")) places.set(location.hash, place);
}

/** @param {string} address */
export function forgetPlace(address) {
  places.delete(address);
  if (address !== location.hash) return;
  history.replaceState(null, "");
  shownAddress = null;
}

/**
 * Gives the page that is shown another address, as a new entry of the history.
 * @param {string} address
 */
export function moveTo(address) {
  keepScroll();
  history.pushState({}, "", address);
  shownAddress = location.hash;
}

export function leavePlace() {
  keepScroll();
  shownAddress = null;
}

export function returnToPlace() {
  window.scrollTo(0, savedPlace().scroll ?? 0);
  shownAddress = location.hash;
}

function keepScroll() {
  clearTimeout(timer);
  if (shownAddress === location.hash) keepPlace({ scroll: window.scrollY });
}

// The browser would restore a position before the content has come.
history.scrollRestoration = "manual";
window.addEventListener("scroll", () => {
  clearTimeout(timer);
  timer = setTimeout(keepScroll, SAVE_AFTER_MS);
});
// Once the address has changed, the entry that was left is out of reach.
window.addEventListener("click", keepScroll, { capture: true });
window.addEventListener("beforeunload", keepScroll);
