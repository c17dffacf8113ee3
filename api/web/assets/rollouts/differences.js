// The media on which two pipelines differ most, with both results drawn side by side.

import { AlbumApi } from "../common/album-api.js";
import { element } from "../common/dom.js";
import { card } from "../common/figures.js";
import { counted } from "../common/format.js";
import { hasStatus } from "../common/http.js";
import { outputOf } from "../medium/outputs.js";
import { drawFindings } from "../medium/overlay.js";

/**
 * @param {Api.Comparison} report
 * @param {(path: string, query?: Query) => Promise<Medium>} get
 */
export async function differencesOf({ baseline, candidate, most_different }, get) {
  const cards = most_different.map(async ({ album_id, medium_id }) => {
    const side = async (/** @type {string} */ pipeline) =>
      drawn(album_id, pipeline, await get(`/v1/pipelines/${encodeURIComponent(pipeline)}/record`, { album_id, medium_id }));
    try {
      return [card(element("div", { className: "sides" }, ...(await Promise.all([baseline, candidate].map(side)))))];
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
 * @param {string} pipeline
 * @param {Medium} medium
 */
function drawn(album, pipeline, medium) {
  const picture = element("img", { src: new AlbumApi(album).fileUrl(medium.id, "preview"), alt: medium.file });
  // A video's preview is none of the frames that were analysed.
  const overlay = element("div", { className: "overlay" }, ...drawFindings({ medium, people: new Map() }, null));
  const frame = element("div", { className: "frame" }, picture, overlay);
  frame.style.setProperty("--aspect", String((medium.width ?? 1) / (medium.height ?? 1)));
  const lines = [
    [element("strong", {}, pipeline)],
    [`${counted(medium.faces.length, "face")}, ${counted(medium.poses.length, "pose")}, quality ${medium.quality?.score.toFixed(2)}`],
    [`Scenes: ${medium.scenes.map(({ label }) => label).join(", ") || "none"}`],
    ...Object.entries(medium.outputs).map(([step, output]) => [`${step}: `, ...outputOf(album, step, output)]),
  ];
  return element("figure", {}, frame, element("figcaption", {}, ...lines.map((line) => element("div", {}, ...line))));
}
