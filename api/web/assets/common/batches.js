// Changing many media, of which someone else may have deleted some meanwhile.

import { hasStatus, LARGEST_PAGE } from "./http.js";

/** Their ids have to fit in an address. */
const ASKED_AT_ONCE = 100;

/**
 * @param {Visit["api"]} api
 * @param {string[]} ids
 */
export async function stillThere(api, ids) {
  const found = [];
  for (let done = 0; done < ids.length; done += ASKED_AT_ONCE) {
    found.push(...(await api.media(ids.slice(done, done + ASKED_AT_ONCE))).items.map(({ id }) => id));
  }
  return found;
}

/**
 * The shots of a burst go in one request, where they fit. After a failure, it is safe to send all again.
 * @param {Visit["api"]} api
 * @param {Medium[]} media
 * @param {(ids: string[]) => Promise<unknown>} send
 */
export async function inBatches(api, media, send) {
  const burstOf = (/** @type {Medium | undefined} */ medium) => medium?.burst?.id ?? medium?.id ?? "";
  const rest = media.toSorted((a, b) => burstOf(a).localeCompare(burstOf(b)));
  while (rest.length > 0) {
    const cutBurst = rest.findIndex((medium) => burstOf(medium) === burstOf(rest[LARGEST_PAGE]));
    const ids = rest.splice(0, cutBurst > 0 ? cutBurst : LARGEST_PAGE).map(({ id }) => id);
    await send(ids).catch(async (error) => {
      if (!hasStatus(error, 404)) throw error;
      const left = await stillThere(api, ids);
      if (left.length > 0) await send(left);
    });
  }
}
