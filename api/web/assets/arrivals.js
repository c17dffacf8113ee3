// Tells a view that its album has new media, from this page's uploads or from elsewhere.

import { sleep } from "./sleep.js";

const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [3000, 60_000];
const uploads = new EventTarget();

/** @param {string} albumId */
export const announceArrival = (albumId) => uploads.dispatchEvent(new Event(albumId));

/** @param {Facets} facets */
export const mediaCount = ({ months }) => months.reduce((sum, { count }) => sum + count, 0);

/**
 * @param {Visit} visit
 * @param {() => void} listener
 */
export function onUploadsArrived({ album, signal }, listener) {
  uploads.addEventListener(album.id, listener, { signal });
}

/**
 * Counts the album's media, less and less often while nothing happens.
 * @param {Visit} visit
 * @param {() => number} countShown
 * @param {() => void} listener
 */
export async function onCountChanged({ api, signal }, countShown, listener) {
  for (let pause = SHORTEST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    await sleep(pause);
    if (signal.aborted) return;
    // A failure is left for the user's next action to report.
    const facets = document.hidden ? null : await api.facets().catch(() => null);
    if (facets && !signal.aborted && mediaCount(facets) !== countShown()) {
      pause = SHORTEST_PAUSE_MS;
      listener();
    }
  }
}
