// What the user can do with a medium.

import { correctMedia } from "../common/correction.js";
import { confirmed } from "../common/dialogs.js";
import { fromTemplate, setPressed } from "../common/dom.js";
import { acting, notify } from "../shell/notices.js";
import { photosLink, revisit } from "../shell/routes.js";

/** @param {() => void} onDeleted */
export function mediumActions(onDeleted) {
  const view = fromTemplate("medium-actions", {
    favorite: HTMLButtonElement,
    like: HTMLAnchorElement,
    download: HTMLAnchorElement,
    downloadLabel: HTMLElement,
    motion: HTMLAnchorElement,
    part: HTMLButtonElement,
    correct: HTMLButtonElement,
    hide: HTMLButtonElement,
    hideLabel: HTMLElement,
    delete: HTMLButtonElement,
  });

  /** @param {Showing} showing */
  const show = ({ visit: { album, api, session }, medium, update }) => {
    setPressed(view.favorite, medium.favorite);
    view.favorite.onclick = acting(async () => update(await api.mark(medium.id, { favorite: !medium.favorite })));
    view.like.href = photosLink(album.id, { like: medium.id });
    view.download.href = api.fileUrl(medium.id, "original");
    view.downloadLabel.textContent = medium.live ? "Download photo" : "Download";
    view.motion.href = api.fileUrl(medium.id, "motion");
    view.download.hidden = !session.originals || medium.missing;
    view.motion.hidden = !medium.live || view.download.hidden;
    view.part.hidden = !medium.live;
    view.part.onclick = acting(async () => (await partIfSure(api, medium)) && revisit());
    view.correct.onclick = acting(async () => (await correctMedia(api, [medium.id])) && revisit());
    view.hideLabel.textContent = medium.hidden ? "Unhide" : "Hide";
    view.hide.onclick = acting(async () => {
      await update(await api.mark(medium.id, { hidden: !medium.hidden }));
      notify(medium.hidden ? "Back in the timeline." : "Hidden. The timeline’s “Hidden” filter finds it again.");
    });
    view.delete.onclick = acting(async () => (await deleteIfSure(api, medium)) && onDeleted());
  };
  return { root: view.root, favorite: view.favorite, show };
}

/**
 * @param {Visit["api"]} api
 * @param {Medium} medium
 */
async function partIfSure(api, { id }) {
  const sure = await confirmed({
    question: "Separate the video from this photo?",
    consequence: "The video gets its own place in the timeline, and is never joined to a photo again.",
    answer: "Separate",
  });
  if (!sure) return false;
  await api.part(id);
  notify("Separated.");
  return true;
}

/**
 * @param {Visit["api"]} api
 * @param {Medium} medium
 */
export async function deleteIfSure(api, { id, kind, file }) {
  const sure = await confirmed({
    question: `Delete this ${kind ?? "file"}?`,
    consequence: `${file} leaves the album for good. If it was uploaded, mekiki’s copy is erased too.`,
    answer: "Delete for good",
  });
  if (!sure) return false;
  await api.deleteMedium(id);
  notify("Deleted.");
  return true;
}
