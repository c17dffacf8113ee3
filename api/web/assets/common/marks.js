// Marking media as favourites or hidden, with an Undo.

import { inBatches } from "./batches.js";
import { notify } from "../shell/notices.js";

/**
 * The Undo leaves alone those that had the mark before.
 * @param {Visit["api"]} api
 * @param {Medium[]} media
 * @param {"favorite" | "hidden"} name
 * @param {boolean} value
 * @param {string} outcome
 * @param {() => unknown} onChanged also after an undo
 */
export async function markMedia(api, media, name, value, outcome, onChanged) {
  /** @type {(some: Medium[], wanted: boolean) => Promise<unknown>} */
  const send = (some, wanted) => inBatches(api, some, (ids) => api.markMany(ids, { [name]: wanted })).then(onChanged);
  await send(media, value);
  notify(outcome, { undo: () => send(media.filter((medium) => medium[name] !== value), !value) });
}
