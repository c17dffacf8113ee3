// Files that the user drops on the page or picks in the browser's dialog.

import { find } from "../common/dom.js";
import { notify, report } from "../shell/notices.js";
import { say } from "../common/words.js";

/** What cameras, editors and file managers leave beside the media. */
const CLUTTER = /^\.|^(thumbs\.db|desktop\.ini)$|\.(json|xmp|aae|thm|txt|html)$/i;

/** @param {() => ((files: File[]) => void) | null} receiver gives null while nothing may be added */
export function onFilesOffered(receiver) {
  const picker = find(document, "#file-picker", HTMLInputElement);
  const hint = find(document, "#drop-hint", HTMLElement);

  document.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("[data-chooses-files]")) picker.click();
  });
  picker.addEventListener("change", () => {
    receiver()?.([...(picker.files ?? [])]);
    picker.value = "";
  });

  // Dragging one of the page's own thumbnails offers it as a file too.
  let startedHere = false;
  document.addEventListener("dragstart", () => (startedHere = true));
  document.addEventListener("dragend", () => (startedHere = false));
  const bringsFiles = (/** @type {DragEvent} */ event) => !startedHere && event.dataTransfer?.types.includes("Files");

  document.addEventListener("dragover", (event) => {
    if (!bringsFiles(event)) return;
    // Otherwise the browser would leave the page to show the file.
    event.preventDefault();
    hint.hidden = !receiver();
  });
  hint.addEventListener("dragleave", () => (hint.hidden = true));
  document.addEventListener("drop", (event) => {
    hint.hidden = true;
    if (!bringsFiles(event)) return;
    event.preventDefault();
    const receive = receiver();
    if (!receive) return;
    const items = [...(event.dataTransfer?.items ?? [])];
    Promise.all(items.map(filesOfItem)).then((found) => {
      const files = found.flat();
      if (files.length > 0) receive(files);
      else notify(say("no-media-in-that"));
    }, report);
  });
}

/** @param {DataTransferItem} item */
function filesOfItem(item) {
  const entry = item.webkitGetAsEntry();
  return entry?.isDirectory ? filesBelow(entry) : (item.getAsFile() ?? []);
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<File[]>}
 */
async function filesBelow(entry) {
  if (entry.isFile) {
    return [await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (some.length === 0) return files.flat();
    files.push(...(await Promise.all(some.filter(({ name }) => !CLUTTER.test(name)).map(filesBelow))));
  }
}
