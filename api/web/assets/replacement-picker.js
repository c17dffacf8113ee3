// A dialog in which the user picks what takes an item's place.

import { ask } from "./dialogs.js";
import { element, fromTemplate } from "./dom.js";
import { endless } from "./endless.js";
import { describe, formatShortDay } from "./format.js";
import { paging } from "./http.js";

export const NEXT_BEST = "next-best";
const PAGE_SIZE = 150;

/**
 * @param {Visit["api"]} api
 * @param {Keepsake} keepsake
 * @returns {Promise<string>} a medium's id, `NEXT_BEST`, or else nothing
 */
export async function pickReplacement(api, { kind, period, items }) {
  const view = fromTemplate("replacement-picker", {
    scrolling: HTMLElement,
    choices: HTMLElement,
    nothing: HTMLElement,
    nextBest: HTMLButtonElement,
  });
  view.nextBest.value = NEXT_BEST;
  const fitting = { period, ...(kind === "photobook" && { kind: "photo" }) };
  const taken = new Set(items.map((item) => item.medium_id));

  /** @param {Medium} medium */
  const choice = (medium) => {
    const src = api.fileUrl(medium.id, "thumbnail");
    const picture = element("img", { loading: "lazy", src, alt: describe(medium) });
    const notes = [medium.captured && formatShortDay(medium.captured.local), medium.kind === "video" && "video"];
    const badge = element("span", { className: "badge", ariaHidden: "true" }, notes.filter(Boolean).join(" · "));
    const badges = element("span", { className: "badges" }, badge);
    return element("button", { className: "cover", value: medium.id }, picture, badges);
  };
  /** @type {string | null} */
  let cursor = null;
  const loadMore = async () => {
    const page = await api.search({ ...fitting, ...paging(cursor, PAGE_SIZE) });
    view.choices.append(...page.items.filter(({ id }) => !taken.has(id)).map(choice));
    cursor = page.next;
    view.nothing.hidden = view.choices.childElementCount > 0 || cursor !== null;
    view.nextBest.disabled = !view.nothing.hidden;
  };
  await loadMore();
  const open = new AbortController();
  view.scrolling.append(endless({ hasMore: () => cursor !== null, loadMore, signal: open.signal }));
  return ask(view.root).finally(() => open.abort());
}
