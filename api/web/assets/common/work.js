// Says when an album's analysis or regrouping is under way, and has the view read its data again.

import { onUploadsArrived } from "../uploads/arrivals.js";
import { element } from "./dom.js";
import { countedMedia } from "./format.js";
import { hasStatus } from "./http.js";
import { revisit } from "../shell/routes.js";
import { sleep } from "./sleep.js";
import { say } from "./words.js";

const [BUSY_PAUSE_MS, LONGEST_PAUSE_MS] = [2000, 20_000];

/**
 * Work may begin and end between two looks, so `refresh` is called after each.
 * @param {Visit} visit
 * @param {() => Promise<unknown>} refresh
 */
export function followWork(visit, refresh) {
  const { api, signal } = visit;
  const note = element("p", { className: "state work", role: "status" });
  note.dataset.state = "pending";
  let pause = BUSY_PAUSE_MS;

  const look = async () => {
    const { analysing, regrouping } = await api.work();
    const words = analysing > 0 ? say("still-looking", { media: countedMedia(analysing) }) : regrouping ? say("gathering-people") : "";
    // Screen readers would repeat it.
    if (note.textContent !== words) note.textContent = words;
    pause = words ? BUSY_PAUSE_MS : Math.min(pause * 1.5, LONGEST_PAUSE_MS);
  };
  // What is gone, a new visit reports. Any other failure is left for the user's next action.
  const fail = (/** @type {unknown} */ error) => hasStatus(error, 401, 404) && !signal.aborted && revisit();
  const update = () => look().then(() => signal.aborted || refresh()).catch(fail);
  const follow = async () => {
    await look().catch(() => {});
    for (await sleep(pause); !signal.aborted; await sleep(pause)) if (!document.hidden) await update();
  };
  onUploadsArrived(visit, update);
  follow();
  return note;
}
