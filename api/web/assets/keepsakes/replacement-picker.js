// A dialog in which the user picks what comes into a movie or a photobook.

import { ask } from "../common/dialogs.js";
import { element, fromTemplate } from "../common/dom.js";
import { endless } from "../common/endless.js";
import { describe, formatShortDay } from "../common/format.js";
import { paging } from "../common/http.js";
import { report } from "../shell/notices.js";
import { periodChoices } from "./periods.js";
import { say } from "../common/words.js";

export const NEXT_BEST = "next-best";
const PAGE_SIZE = 150;

/**
 * @param {Visit["api"]} api
 * @param {Api.Keepsake} keepsake
 * @param {"swap" | "cover" | "add"} purpose
 * @returns {Promise<string>} a medium's id, `NEXT_BEST`, or else nothing
 */
export async function pickReplacement(api, { kind, period, items }, purpose) {
  const view = fromTemplate("replacement-picker", {
    question: HTMLElement,
    period: HTMLSelectElement,
    scrolling: HTMLElement,
    choices: HTMLElement,
    nothing: HTMLElement,
    nextBest: HTMLButtonElement,
  });
  view.root.ariaLabel = view.question.textContent = say("replacement-question", { purpose });
  view.nextBest.value = NEXT_BEST;
  view.nextBest.hidden = purpose === "add";
  /** @type {Query} */
  const fitting = kind === "photobook" ? { kind: "photo" } : {};
  view.period.append(new Option(say("any-time"), ""), ...periodChoices((await api.facets(fitting)).months));
  view.period.value = period;
  // Any page may become the cover.
  const taken = new Set((purpose === "cover" ? items.slice(0, 1) : items).map((item) => item.medium_id));

  /** @param {Medium} medium */
  const choice = (medium) => {
    const src = api.fileUrl(medium.id, "thumbnail");
    const picture = element("img", { loading: "lazy", src, alt: describe(medium) });
    const notes = [medium.captured && formatShortDay(medium.captured.local), medium.kind === "video" && say("is-video")];
    const badge = element("span", { className: "badge", ariaHidden: "true" }, notes.filter(Boolean).join(" · "));
    const badges = element("span", { className: "badges" }, badge);
    return element("button", { className: "cover", value: medium.id }, picture, badges);
  };
  let listing = new AbortController();
  const list = async () => {
    listing.abort();
    const { signal } = (listing = new AbortController());
    const query = { ...fitting, ...(view.period.value && { period: view.period.value }) };
    /** @type {Cursor} */
    let cursor = null;
    const loadMore = async () => {
      const page = await api.search({ ...query, ...paging(cursor, PAGE_SIZE) });
      if (signal.aborted) return;
      view.choices.append(...page.items.filter(({ id }) => !taken.has(id)).map(choice));
      cursor = page.next;
      view.nothing.hidden = view.choices.childElementCount > 0 || cursor !== null;
    };
    view.choices.replaceChildren();
    view.choices.nextElementSibling?.remove();
    await loadMore();
    if (!signal.aborted) view.scrolling.append(endless({ hasMore: () => cursor !== null, loadMore, signal }));
  };
  await list();
  view.nextBest.disabled = !view.nothing.hidden;
  view.period.onchange = () => list().catch(report);
  return ask(view.root).finally(() => listing.abort());
}
