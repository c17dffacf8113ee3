// The movie's player or the book's cover, how far the render is, and the download.

import { fromTemplate } from "../common/dom.js";
import { coverUrl } from "./cover.js";
import { progressOf } from "./wording.js";
import { bytes, formatAmount } from "../common/quantities.js";
import { say } from "../common/words.js";

const ASPECTS = { landscape: 16 / 9, portrait: 9 / 16, photobook: 1 };

/** @param {Visit["api"]} api */
export function keepsakeResult(api) {
  const view = fromTemplate("keepsake-result", {
    frame: HTMLElement,
    cover: HTMLImageElement,
    video: HTMLVideoElement,
    state: HTMLElement,
    unplayable: HTMLElement,
    download: HTMLAnchorElement,
    downloadLabel: HTMLElement,
  });
  const { video } = view;
  const setAspect = (/** @type {number} */ aspect) => view.frame.style.setProperty("--aspect", String(aspect));
  // The file may be of an earlier shape than the one that is set.
  video.addEventListener("loadedmetadata", () => video.videoHeight && setAspect(video.videoWidth / video.videoHeight));
  video.addEventListener("error", () => (view.unplayable.hidden = false));

  /** @param {string | null} url */
  const load = (url) => {
    if (url === video.getAttribute("src")) return;
    view.unplayable.hidden = true;
    if (url) video.src = url;
    else video.removeAttribute("src");
    video.load();
  };

  /** @param {Api.Keepsake} keepsake */
  const show = (keepsake) => {
    const { id, kind, shape, state, file = null } = keepsake;
    const url = file && api.keepsakeUrl(id, file.revision);
    const playable = kind === "movie" ? url : null;
    load(playable);
    if (!video.videoHeight || !playable) setAspect(ASPECTS[kind === "movie" ? shape : kind]);
    view.cover.src = video.poster = coverUrl(api, keepsake, "preview");
    video.hidden = !playable;
    view.cover.hidden = !video.hidden;
    view.frame.classList.toggle("unfinished", !file);
    view.state.textContent = progressOf(keepsake);
    view.state.dataset.state = state;
    view.download.hidden = !url;
    view.download.href = url ?? "";
    const size = formatAmount(bytes, file?.size);
    view.downloadLabel.textContent = say("download-keepsake", { kind, size });
  };
  return { root: view.root, show };
}
