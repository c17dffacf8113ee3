// What the user can do with a medium.

import { correctMedia } from "../common/correction.js";
import { choose, confirmed } from "../common/dialogs.js";
import { fromTemplate, setPressed } from "../common/dom.js";
import { markMedia } from "../common/marks.js";
import { acting, notify } from "../shell/notices.js";
import { photosLink, revisit } from "../shell/routes.js";
import { otherShots } from "../common/stacks.js";
import { say } from "../common/words.js";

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
    view.downloadLabel.textContent = medium.live ? say("download-photo") : say("download");
    view.motion.href = api.fileUrl(medium.id, "motion");
    view.download.hidden = !session.originals || medium.missing;
    view.motion.hidden = !medium.live || view.download.hidden;
    view.part.hidden = !medium.live;
    view.part.onclick = acting(async () => (await partIfSure(api, medium)) && revisit());
    view.correct.onclick = acting(() => correctMedia(api, [medium], revisit));
    view.hideLabel.textContent = medium.hidden ? say("unhide") : say("hide");
    view.hide.onclick = acting(() => switchHidden(api, medium, async () => update(await api.medium(medium.id))));
    view.delete.onclick = acting(() => deleteIfSure(api, medium, onDeleted));
  };
  return { root: view.root, favorite: view.favorite, show };
}

/**
 * @param {Visit["api"]} api
 * @param {Medium} medium
 */
async function partIfSure(api, { id }) {
  const sure = await confirmed({
    question: say("part-question"),
    consequence: say("part-consequence"),
    answer: say("part-answer"),
  });
  if (!sure) return false;
  await api.part(id);
  notify(say("parted"));
  return true;
}

/**
 * @param {Visit["api"]} api
 * @param {Medium} medium
 * @param {() => Promise<void>} onChanged
 */
async function switchHidden(api, medium, onChanged) {
  const [others, hidden] = [await otherShots(api, [medium], medium.hidden), !medium.hidden];
  const values = { hidden, count: others.length + 1 };
  const words = { question: say("stack-question", values), consequence: say("stack-consequence", values) };
  const answer = others.length === 0 ? "yes" : await choose({ ...words, answer: say("whole-stack", values), otherAnswer: say("only-this-shot") });
  if (!answer) return;
  await markMedia(api, answer === "yes" ? [medium, ...others] : [medium], "hidden", hidden, say("hidden-outcome", values), onChanged);
}

/**
 * @param {Visit["api"]} api
 * @param {Medium} medium
 * @param {() => void} onDeleted
 */
export async function deleteIfSure(api, { id, kind, file, burst }, onDeleted) {
  const staying = burst ? say("other-shots-stay", { count: burst.size - 1 }) : "";
  const sure = await confirmed({
    question: say("delete-one-question", { kind: kind ?? "" }),
    consequence: `${say("delete-one-consequence", { file })} ${staying}`,
    answer: say("delete-for-good"),
  });
  if (!sure) return;
  await api.deleteMedium(id);
  onDeleted();
  notify(say("deleted"));
}
