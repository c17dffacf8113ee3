// The album's photos and videos, under the search filters.

import { onUploadsArrived } from "../uploads/arrivals.js";
import { correctMedia } from "../common/correction.js";
import { element, fromTemplate } from "../common/dom.js";
import { filterBar } from "./filter-bar.js";
import { countedMedia } from "../common/format.js";
import { makeFromSearch } from "../keepsakes/from-search.js";
import { gallery } from "./gallery.js";
import { noteTimeline } from "../shell/header.js";
import { everyItem, hasStatus, messageOf, paging } from "../common/http.js";
import { message } from "../shell/message.js";
import { filesNotAdded } from "../uploads/not-added.js";
import { acting, report } from "../shell/notices.js";
import { moveTo } from "../shell/place.js";
import { notAddedLink, photosLink } from "../shell/routes.js";
import { chosenPeople, narrows, searchQuery } from "./search-query.js";
import { followWork } from "../common/work.js";
import { say } from "../common/words.js";

/** Anyone else is reached from their own page. */
const PEOPLE_OFFERED = 40;
/** Further down than this, new media wait for a click so that nothing moves under the reader. */
const NEAR_TOP_PX = 200;

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function timelineView(visit) {
  const { album, api, route, session, signal } = visit;
  const view = fromTemplate("timeline", {
    count: HTMLElement,
    notAdded: HTMLAnchorElement,
    keepsake: HTMLButtonElement,
    correct: HTMLButtonElement,
    filters: HTMLElement,
    news: HTMLButtonElement,
    results: HTMLElement,
  });
  let filters = route.query;
  let count = 0;
  let choicesShown = "";
  let isSelecting = () => false;
  let search = new AbortController();
  let refreshing = Promise.resolve();
  let refreshQueued = false;
  signal.addEventListener("abort", () => search.abort());

  const bar = filterBar(api, (changed) => {
    filters = changed;
    // The bar stays, and with it the keyboard's place.
    moveTo(photosLink(album.id, filters));
    bar.show(filters);
    searchAnew();
  });
  view.filters.append(bar.root);
  bar.show(filters);

  function searchAnew() {
    const own = filters;
    showChoices().catch(report);
    showResults().catch((error) => own === filters && showFailure(error));
  }

  /**
   * Earlier results must not pass for those of the new filters.
   * @param {unknown} error
   */
  function showFailure(error) {
    if (hasStatus(error, 401)) return report(error);
    const again = element("button", { className: "button primary", onclick: searchAnew }, say("try-again"));
    view.results.replaceChildren(message(say("did-not-work"), messageOf(error), again));
    view.count.textContent = "";
    view.correct.hidden = view.keepsake.hidden = true;
    bar.showUnderstood([]);
  }

  async function showResults() {
    search.abort();
    search = new AbortController();
    const own = search.signal;
    noteTimeline(album.id, photosLink(album.id, filters));
    const results = await gallery(api, searchQuery(filters), own, refresh);
    if (own.aborted) return results;
    bar.showUnderstood(results.understood);
    isSelecting = results.isSelecting;
    view.results.replaceChildren(results.isEmpty ? emptyState(visit, filters) : results.root);
    if (results.unsearched > 0) {
      const text = say("not-searched", { media: countedMedia(results.unsearched) });
      view.results.prepend(element("p", { className: "muted", role: "status" }, text));
    }
    const isNarrowed = !results.isEmpty && narrows(filters);
    view.keepsake.hidden = !isNarrowed || Boolean(filters.hidden);
    // A ranked list, or one that only starts at a month, has no clear end.
    view.correct.hidden = !isNarrowed || results.ranked || Boolean(filters.until);
    return results;
  }

  /** @param {boolean} [onlyForSameMedia] returns false instead, where the count has changed */
  async function showChoices(onlyForSameMedia) {
    const own = filters;
    const [facets, people] = await Promise.all([api.facets(searchQuery(own)), peopleToOffer(api, chosenPeople(own))]);
    if (own !== filters) return true;
    if (onlyForSameMedia && facets.total !== count) return false;
    count = facets.total;
    view.count.textContent = count ? countedMedia(count) : "";
    view.filters.hidden = count === 0 && !narrows(filters);
    // Drawing them again would close an open menu.
    const choices = JSON.stringify([facets, people]);
    if (choices !== choicesShown) bar.offer(facets, people);
    choicesShown = choices;
    return true;
  }

  async function showNotAdded() {
    const files = session.access === "write" ? await filesNotAdded(api) : [];
    view.notAdded.href = notAddedLink(album.id);
    view.notAdded.textContent = say("not-added-count", { count: files.length });
    view.notAdded.hidden = files.length === 0;
  }

  function refresh() {
    view.news.hidden = true;
    if (refreshQueued) return;
    refreshQueued = true;
    refreshing = refreshing.then(async () => {
      refreshQueued = false;
      if (!signal.aborted) await Promise.all([showResults(), showChoices(), showNotAdded()]).catch(report);
    });
  }

  function noteArrivals() {
    const inUse = window.scrollY > NEAR_TOP_PX || isSelecting() || view.root.querySelector(":focus-visible");
    if (inUse && count > 0) view.news.hidden = false;
    else refresh();
  }

  view.keepsake.onclick = acting(() => makeFromSearch(api, searchQuery(filters)));
  view.correct.onclick = acting(async () => {
    const matching = await everyItem((page) => api.search({ ...searchQuery({ ...filters, best: "false" }), ...page }));
    await correctMedia(api, matching, refresh);
  });
  view.news.addEventListener("click", () => {
    window.scrollTo(0, 0);
    refresh();
  });
  const [results] = await Promise.all([showResults(), showChoices(), showNotAdded()]);
  onUploadsArrived(visit, noteArrivals);
  // Counting a ranked search means running it again, which is too much for every look.
  const recount = async () => filters.text || filters.like || (await showChoices(true)) || noteArrivals();
  view.count.after(followWork(visit, recount));
  return { title: say("photos"), root: view.root, shown: results.resume };
}

/**
 * @param {Visit["api"]} api
 * @param {string[]} chosen
 */
async function peopleToOffer(api, chosen) {
  const { items } = await api.people(paging(null, PEOPLE_OFFERED));
  const missing = chosen.filter((id) => !items.some((person) => person.id === id));
  // An old address may name someone who has been merged away.
  const others = await Promise.all(missing.map((id) => api.person(encodeURIComponent(id)).catch(() => [])));
  return [...others.flat(), ...items];
}

/**
 * @param {Visit} visit
 * @param {Query} filters
 */
function emptyState({ album, session }, filters) {
  const link = (/** @type {string} */ text, /** @type {Query} */ query) =>
    element("a", { className: "button", href: photosLink(album.id, query) }, text);
  if (narrows(filters)) {
    return message(say("nothing-matches"), say("nothing-matches-help"), link(say("show-everything"), {}));
  }
  const hidden = link(say("look-among-hidden"), { hidden: "true" });
  hidden.classList.add("quiet");
  hidden.toggleAttribute("data-edits");
  if (session.access === "read") {
    return message(say("no-photos"), say("no-photos-help"), hidden);
  }
  return message(
    say("empty-album"),
    say("empty-album-help"),
    fromTemplate("choose-files", {}).root,
    hidden,
  );
}
