// The shots of a burst, which the page shows as one stack.

import { everyItem } from "./http.js";

/**
 * The shots that are in a burst with one of `media`, and not among them.
 * @param {Visit["api"]} api
 * @param {Medium[]} media
 * @param {boolean} hidden whether to look for the hidden ones, or for those that are shown
 */
export async function otherShots(api, media, hidden) {
  /** @type {Map<string, number>} */
  const lacking = new Map();
  for (const medium of media) {
    if (!medium.burst) continue;
    const { id, size, hidden: hiddenShots } = medium.burst;
    lacking.set(id, (lacking.get(id) ?? (hidden ? hiddenShots : size - hiddenShots)) - Number(medium.hidden === hidden));
  }
  const bursts = [...lacking].flatMap(([burst, count]) => (count > 0 ? [{ burst, hidden: String(hidden) }] : []));
  const shots = await Promise.all(bursts.map((query) => everyItem((page) => api.search({ ...query, ...page }))));
  const known = new Set(media.map(({ id }) => id));
  return shots.flat().filter(({ id }) => !known.has(id));
}
