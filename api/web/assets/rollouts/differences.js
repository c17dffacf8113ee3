// The media on which two pipelines differ most, with both results drawn side by side.

import { AlbumApi } from "../common/album-api.js";
import { element } from "../common/dom.js";
import { card } from "../common/figures.js";
import { counted, formatClock } from "../common/format.js";
import { hasStatus } from "../common/http.js";
import { outputLines } from "../medium/outputs.js";
import { drawFindings } from "../medium/overlay.js";
import { play } from "../medium/playback.js";
import { mediumLink } from "../shell/routes.js";

/**
 * @param {Api.Comparison} report
 * @param {(path: string, query?: Query) => Promise<Medium>} get
 * @param {AbortSignal} signal
 */
export async function differencesOf({ baseline, candidate, most_different }, get, signal) {
  const cards = most_different.map(async ({ album_id, medium_id, file, at = null }) => {
    const side = async (/** @type {string} */ pipeline) => {
      const medium = await get(`/v1/pipelines/${encodeURIComponent(pipeline)}/record`, { album_id, medium_id });
      return element("figure", {}, frameOf(album_id, medium, at, signal), captionOf(album_id, pipeline, medium));
    };
    const href = mediumLink(album_id, medium_id, at === null ? {} : { at: String(at) });
    const name = element("h3", {}, element("a", { href }, at === null ? file : `${file} at ${formatClock(at)}`));
    try {
      return [card(name, element("div", { className: "sides" }, ...(await Promise.all([baseline, candidate].map(side)))))];
    } catch (error) {
      if (hasStatus(error, 404)) return []; // It was deleted meanwhile.
      throw error;
    }
  });
  return [
    element("p", { className: "muted" }, "The largest difference comes first. Quality runs from 0 to 1, and picks a burst's best shot."),
    element("div", { className: "panels wide" }, ...(await Promise.all(cards)).flat()),
  ];
}

/**
 * @param {string} album
 * @param {Medium} medium
 * @param {number | null} at the second of a video
 * @param {AbortSignal} signal
 */
function frameOf(album, medium, at, signal) {
  const api = new AlbumApi(album);
  const picture = element("img", { src: api.fileUrl(medium.id, "preview"), alt: medium.file });
  const overlay = element("div", { className: "overlay" }, ...drawFindings({ medium, people: new Map() }, at));
  const frame = element("div", { className: "frame" }, picture, overlay);
  frame.style.setProperty("--aspect", String((medium.width ?? 1) / (medium.height ?? 1)));
  if (at !== null) {
    // The preview is another frame, so the findings wait for this one.
    const video = element("video", { muted: true, hidden: true, ariaLabel: medium.file });
    overlay.hidden = true;
    video.onloadeddata = () => (video.hidden = overlay.hidden = false);
    picture.after(video);
    const source = { original: api.fileUrl(medium.id, "original"), copy: api.fileUrl(medium.id, "playback"), at };
    play(video, source, (problem) => (frame.title = problem ?? ""), signal);
  }
  return frame;
}

/**
 * @param {string} album
 * @param {string} pipeline
 * @param {Medium} medium
 */
function captionOf(album, pipeline, medium) {
  const { best_second: best = null, decisions } = medium;
  const lines = [
    [element("strong", {}, pipeline)],
    [`${counted(medium.faces.length, "face")}, ${counted(medium.poses.length, "pose")}, quality ${medium.quality?.score.toFixed(2)}`],
    [`Scenes: ${medium.scenes.map(({ label }) => label).join(", ") || "none"}`],
    ...(best === null ? [] : [[`Best second: from ${best.toFixed(1)} s`]]),
    ...(decisions?.kept_out.length ? [[`Kept out of movies and books: ${decisions.kept_out.join(", ")}`]] : []),
    ...outputLines(album, medium.outputs),
  ];
  return element("figcaption", {}, ...lines.map((line) => element("div", {}, ...line)));
}
