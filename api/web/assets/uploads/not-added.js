// The files that could not be analysed, with why.

import { element, fromTemplate } from "../common/dom.js";
import { formatCause } from "../common/format.js";
import { everyItem } from "../common/http.js";
import { deleteIfSure } from "../medium/medium-actions.js";
import { message } from "../shell/message.js";
import { acting } from "../shell/notices.js";
import { mediumLink, photosLink, revisit } from "../shell/routes.js";
import { say } from "../common/words.js";

/** @param {Visit["api"]} api */
export async function filesNotAdded(api) {
  const lists = ["failed", "rejected"].map((status) => everyItem((page) => api.listMedia({ status, ...page })));
  return (await Promise.all(lists)).flat();
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function notAddedView({ album, api }) {
  /** @param {Medium} medium */
  const row = (medium) => {
    const view = fromTemplate("not-added", { name: HTMLAnchorElement, why: HTMLElement, delete: HTMLButtonElement });
    view.name.textContent = medium.file;
    view.name.href = mediumLink(album.id, medium.id, { from: "not-added" });
    view.why.textContent = medium.error ? formatCause(medium.error) : "";
    view.delete.onclick = acting(() => deleteIfSure(api, medium, revisit));
    return view.root;
  };
  const [title, rows] = [say("not-added"), (await filesNotAdded(api)).map(row)];
  const back = element("a", { className: "button", href: photosLink(album.id) }, say("back-to-photos"));
  const list = rows.length > 0 ? element("ul", { className: "column" }, ...rows) : message(say("there-are-none"), "", back);
  return { title, root: element("div", { className: "narrow column" }, element("h1", {}, title), list) };
}
