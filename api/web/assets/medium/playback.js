// Plays a video in any browser: its original where the browser can, and else the server's copy.

import { ApiError, messageOf } from "../common/http.js";
import { sleep } from "../common/sleep.js";
import { say } from "../common/words.js";

const PAUSE_MS = 1000;

/**
 * @param {HTMLVideoElement} video
 * @param {{original: string | null, copy: string, at?: number}} source without `original` for a key that gets none
 * @param {(problem: string | null) => void} explain why there is nothing to watch yet, or null once there is
 * @param {AbortSignal} signal
 */
export function play(video, { original, copy, at = 0 }, explain, signal) {
  /** @param {string} url */
  const load = (url) => {
    video.src = url;
    if (at > 0) video.currentTime = at;
  };
  let triedCopy = false;
  const fallBack = async () => {
    video.removeAttribute("src");
    video.load();
    if (triedCopy) return explain(say("browser-cannot-play"));
    triedCopy = true;
    try {
      for (let wait = 0; !(await isReady(copy, wait, signal)); wait = 20) {
        explain(say("preparing-video"));
        await sleep(PAUSE_MS);
      }
      load(copy);
      explain(null);
    } catch (error) {
      explain(say("video-unplayable", { why: messageOf(error).replace(/\.$/, "") }));
    }
  };
  video.onerror = fallBack;
  // A browser that knows only the sound's codec plays on without a picture.
  video.onloadedmetadata = () => video.videoWidth === 0 && fallBack();
  if (original) load(original);
  else fallBack();
}

/**
 * @param {string} url
 * @param {number} wait seconds
 * @param {AbortSignal} signal
 */
async function isReady(url, wait, signal) {
  const response = await fetch(`${url}?wait=${wait}`, { headers: { Range: "bytes=0-0" }, signal }).catch(() => null);
  if (!response?.ok) throw new ApiError(response?.status ?? 0, await response?.text());
  return response.status !== 202;
}
