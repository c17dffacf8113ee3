// The picture or the player, with the findings drawn over it.

import { fromTemplate, setPressed } from "../common/dom.js";
import { describe } from "../common/format.js";
import { drawFindings } from "./overlay.js";
import { play } from "./playback.js";
import { recall, remember } from "../shell/preferences.js";

/** A video is analysed in samples, and a finding is only true close to its own. */
const NEAR_SAMPLE_SECONDS = 0.3;

/**
 * @param {Visit} visit
 * @param {Medium} medium
 */
export function stage({ api, route, session, signal }, medium) {
  const view = fromTemplate("stage", {
    frame: HTMLElement,
    picture: HTMLImageElement,
    video: HTMLVideoElement,
    overlay: HTMLElement,
    unplayable: HTMLElement,
    faces: HTMLButtonElement,
    poses: HTMLButtonElement,
    subjects: HTMLButtonElement,
    live: HTMLButtonElement,
  });
  const { frame, picture, video, overlay } = view;
  const isVideo = medium.kind === "video";
  /** @type {(width: number, height: number) => void} */
  const shape = (width, height) => frame.style.setProperty("--aspect", String(width / height));
  shape(medium.width ?? 1, medium.height ?? 1);
  // An anamorphic video is shown in another shape than its pixels have.
  picture.addEventListener("load", () => shape(picture.naturalWidth, picture.naturalHeight));
  picture.alt = describe(medium);
  picture.src = api.fileUrl(medium.id, "preview");

  for (const layer of /** @type {const} */ (["faces", "poses", "subjects"])) {
    const apply = (/** @type {boolean} */ shown) => {
      setPressed(view[layer], shown);
      overlay.classList.toggle(`without-${layer}`, !shown);
    };
    apply(recall(layer) === "on");
    view[layer].hidden = medium[layer].length === 0;
    view[layer].addEventListener("click", () => {
      const shown = overlay.classList.contains(`without-${layer}`);
      remember(layer, shown ? "on" : "off");
      apply(shown);
    });
  }

  /** @param {boolean} playing */
  const showPlayer = (playing) => {
    video.hidden = !playing;
    picture.hidden = playing;
    if (!isVideo) overlay.hidden = playing;
  };
  /** @param {string | null} problem */
  const explain = (problem) => {
    showPlayer(problem === null);
    view.unplayable.textContent = problem;
    view.unplayable.hidden = problem === null;
  };
  const copy = api.fileUrl(medium.id, "playback");
  const original = session.originals ? api.fileUrl(medium.id, isVideo ? "original" : "motion") : null;
  signal.addEventListener("abort", () => video.pause());
  showPlayer(isVideo);
  if (isVideo) {
    Object.assign(video, { controls: true, poster: picture.src });
    play(video, { original, copy, at: Number(route.query.at) }, explain, signal);
  }

  view.live.hidden = isVideo || !medium.live;
  view.live.addEventListener("click", () => {
    Object.assign(video, { autoplay: true, onended: () => showPlayer(false) });
    play(video, { original, copy }, explain, signal);
    showPlayer(true);
  });

  const samples = [...medium.faces, ...medium.poses, ...medium.subjects].flatMap(({ at }) => at ?? []);
  /** @type {number | null | undefined} undefined while no sample is on screen */
  let at = isVideo ? undefined : null;
  let draw = () => {};
  const follow = () => {
    const distance = (/** @type {number} */ sample) => Math.abs(sample - video.currentTime);
    const near = samples.filter((sample) => distance(sample) <= NEAR_SAMPLE_SECONDS);
    const nearest = video.hidden ? undefined : near.sort((a, b) => distance(a) - distance(b))[0];
    if (nearest === at) return;
    at = nearest;
    draw();
  };
  if (isVideo) video.addEventListener("timeupdate", follow);

  /** @param {Showing} showing */
  const show = (showing) => {
    view.faces.hidden = showing.medium.faces.length + showing.medium.drawn_faces.length === 0;
    draw = () => overlay.replaceChildren(...(at === undefined ? [] : drawFindings(showing, at)));
    draw();
  };
  return { root: view.root, frame, player: video, show };
}
