// The uploads' progress, which stays in view from page to page.

import { element, find, fromTemplate, partsOf } from "../common/dom.js";
import { acting } from "../shell/notices.js";
import { mediumLink } from "../shell/routes.js";
import { say } from "../common/words.js";

/** @typedef {import("./queue.js").Upload} Upload */
/** @typedef {import("./queue.js").UploadQueue} UploadQueue */

/** @param {UploadQueue} queue */
export function showUploads(queue) {
  const tray = partsOf(find(document, "#uploads", HTMLElement), {
    summary: HTMLElement,
    progress: HTMLProgressElement,
    list: HTMLElement,
    stop: HTMLButtonElement,
    close: HTMLButtonElement,
  });
  /** @type {Map<Upload, ReturnType<typeof uploadRow>>} */
  const rows = new Map();
  const unsent = () => queue.in("waiting", "sending").length > 0;
  let drawQueued = false;

  const drawSummary = () => {
    drawQueued = false;
    const { uploads } = queue;
    const words = summary(queue);
    // Screen readers would repeat it at every step of the progress.
    if (tray.summary.textContent !== words) tray.summary.textContent = words;
    tray.root.hidden = uploads.length === 0;
    tray.progress.value = uploads.reduce((sum, upload) => sum + shareDone(upload), 0) / (uploads.length || 1);
    tray.progress.hidden = !queue.busy;
    tray.stop.hidden = !unsent();
    tray.close.hidden = queue.busy;
  };
  queue.onChange = (upload) => {
    if (upload) {
      const row = rows.get(upload) ?? uploadRow(queue, upload);
      if (!rows.has(upload)) tray.list.append(row.root);
      rows.set(upload, row);
      row.draw();
    }
    if (!drawQueued) requestAnimationFrame(drawSummary);
    drawQueued = true;
  };

  tray.stop.addEventListener("click", () => queue.stopSending());
  tray.close.addEventListener("click", () => {
    rows.clear();
    tray.list.replaceChildren();
    queue.clear();
  });
  window.addEventListener("beforeunload", (event) => unsent() && event.preventDefault());
}

/**
 * Sending is one half of the way, and analysis the other.
 * @param {Upload} upload
 */
function shareDone({ state, sent }) {
  return state === "waiting" || state === "sending" || state === "analysing" ? sent / 2 : 1;
}

/** @param {UploadQueue} queue */
function summary(queue) {
  const [total, unsent] = [queue.uploads.length, queue.in("waiting", "sending").length];
  const [analysing, done] = [queue.in("analysing").length, queue.in("done").length];
  if (unsent > 0) return say("uploading", { done: total - unsent, total });
  if (analysing > 0) return say("analysing", { done: total - analysing, total });
  if (queue.regrouping) return say("gathering-people");
  const known = queue.in("done").filter(({ outcome }) => outcome === "duplicate" || outcome === "hidden").length;
  const parts = [say("files-added", { count: done - known }), known && say("files-known", { count: known })];
  return [...parts, done < total && say("files-not-added", { count: total - done })].filter(Boolean).join(", ");
}

/**
 * @param {UploadQueue} queue
 * @param {Upload} upload
 */
function uploadRow(queue, upload) {
  const row = fromTemplate("upload", {
    picture: HTMLElement,
    name: HTMLAnchorElement,
    state: HTMLElement,
    retry: HTMLButtonElement,
  });
  row.name.textContent = upload.file.name;
  row.retry.onclick = acting(() => queue.retry(upload));
  const draw = () => {
    const { api, state, sent, mediumId, problem, outcome = "added" } = upload;
    row.root.dataset.state = state;
    row.state.textContent = problem ?? say("upload-state", { state: state === "done" ? outcome : state, percent: Math.round(sent * 100) });
    row.retry.hidden = state !== "failed";
    if (!mediumId) return;
    row.name.href = mediumLink(api.albumId, mediumId);
    // Whoever hid it would not want it on screen again.
    if (state === "done" && outcome !== "hidden") {
      row.picture.replaceChildren(element("img", { loading: "lazy", alt: "", src: api.fileUrl(mediumId, "thumbnail") }));
    }
  };
  return { root: row.root, draw };
}
