// The album's movies and photobooks, and the form that makes one.

import { fromTemplate, replaceEntries } from "../common/dom.js";
import { everyItem, hasStatus, messageOf } from "../common/http.js";
import { coverUrl } from "./cover.js";
import { headingOf, summaryOf } from "./wording.js";
import { message } from "../shell/message.js";
import { acting } from "../shell/notices.js";
import { newestFirst, periodChoices } from "./periods.js";
import { keepsakeLink } from "../shell/routes.js";
import { sleep } from "../common/sleep.js";
import { followWork } from "../common/work.js";
import { say } from "../common/words.js";

const [PENDING_PAUSE_MS, IDLE_PAUSE_MS] = [3000, 30_000];

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function keepsakesView(visit) {
  const { album, api, signal } = visit;
  const view = fromTemplate("keepsakes", {
    form: HTMLFormElement,
    kind: HTMLSelectElement,
    period: HTMLSelectElement,
    make: HTMLButtonElement,
    problem: HTMLElement,
    cards: HTMLElement,
    empty: HTMLElement,
  });
  const list = async () =>
    (await everyItem(api.keepsakes)).sort((a, b) => newestFirst(a.period, b.period) || a.kind.localeCompare(b.kind));
  let monthsShown = "";
  const showPeriods = async () => {
    const { months } = await api.facets();
    const [chosen, latest] = [view.period.value, months.map(({ value }) => value).join()];
    view.form.hidden = months.length === 0;
    // Drawing it again would close an open menu.
    if (latest === monthsShown) return;
    monthsShown = latest;
    view.period.replaceChildren(...periodChoices(months));
    if ([...view.period.options].some(({ value }) => value === chosen)) view.period.value = chosen;
  };
  let [keepsakes] = await Promise.all([list(), showPeriods()]);

  // Making one twice would choose its items again, which is for its own page to offer.
  const existing = () => keepsakes.find(({ kind, period, search }) => !search && kind === view.kind.value && period === view.period.value);
  const labelButton = () => (view.make.textContent = existing() ? say("open-it") : say("make-it"));
  view.form.addEventListener("change", () => {
    view.problem.textContent = "";
    labelButton();
  });
  const make = async () => {
    try {
      const kind = /** @type {Api.KeepsakeKind} */ (view.kind.value);
      const { id } = existing() ?? (await api.makeKeepsake({ kind, period: view.period.value }));
      if (!signal.aborted) location.assign(keepsakeLink(album.id, id));
    } catch (error) {
      if (!hasStatus(error, 422)) throw error;
      view.problem.textContent = messageOf(error);
    }
  };
  view.form.addEventListener("submit", acting(make));

  const text = say("no-keepsakes-help");
  view.empty.append(message(say("no-keepsakes"), text));
  const show = () => {
    replaceEntries(view.cards, keepsakes.map((keepsake) => card(api, keepsake)));
    view.empty.hidden = keepsakes.length > 0;
    labelButton();
  };
  const follow = async () => {
    for (;;) {
      await sleep(keepsakes.some(({ state }) => state === "pending") ? PENDING_PAUSE_MS : IDLE_PAUSE_MS);
      if (signal.aborted) return;
      // A failure is left for the user's next action to report.
      const latest = document.hidden ? keepsakes : await list().catch(() => keepsakes);
      if (JSON.stringify(latest) === JSON.stringify(keepsakes)) continue;
      keepsakes = latest;
      show();
    }
  };
  show();
  follow();
  view.form.after(followWork(visit, () => showPeriods().then(labelButton)));
  return { title: say("keepsakes"), root: view.root };
}

/**
 * @param {Visit["api"]} api
 * @param {Api.Keepsake} keepsake
 */
function card(api, keepsake) {
  const view = fromTemplate("keepsake-card", {
    link: HTMLAnchorElement,
    cover: HTMLImageElement,
    movie: HTMLElement,
    photobook: HTMLElement,
    heading: HTMLElement,
    summary: HTMLElement,
    state: HTMLElement,
  });
  view.link.href = keepsakeLink(api.albumId, keepsake.id);
  view.cover.src = coverUrl(api, keepsake, "thumbnail");
  view[keepsake.kind === "movie" ? "photobook" : "movie"].remove();
  view.heading.textContent = headingOf(keepsake);
  view.summary.textContent = summaryOf(keepsake);
  view.state.textContent = say("keepsake-state", { state: keepsake.state });
  view.state.dataset.state = keepsake.state;
  return view.root;
}
