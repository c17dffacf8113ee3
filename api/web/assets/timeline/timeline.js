// The album's photos and videos, under the search filters.

import { onUploadsArrived } from "../uploads/arrivals.js";
import { correctMedia } from "../common/correction.js";
import { element, fromTemplate } from "../common/dom.js";
import { filterBar } from "./filter-bar.js";
import { counted, countedMedia } from "../common/format.js";
import { makeFromSearch } from "../keepsakes/from-search.js";
import { gallery } from "./gallery.js";
import { noteTimeline } from "../shell/header.js";
import { everyItem, paging } from "../common/http.js";
import { message } from "../shell/message.js";
import { filesNotAdded } from "../uploads/not-added.js";
import { acting, report } from "../shell/notices.js";
import { moveTo } from "../shell/place.js";
import { notAddedLink, photosLink } from "../shell/routes.js";
import { chosenPeople, narrows, searchQuery } from "./search-query.js";
import { followWork } from "../common/work.js";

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
    select: HTMLButtonElement,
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
    Promise.all([showResults(), showChoices()]).catch(report);
  });
  view.filters.append(bar.root);
  bar.show(filters);

  async function showResults() {
    search.abort();
    search = new AbortController();
    const own = search.signal;
    noteTimeline(album.id, photosLink(album.id, filters));
    const results = await gallery(api, searchQuery(filters), own, refresh);
    if (own.aborted) return results;
    bar.showUnderstood(results.understood);
    view.select.hidden = results.isEmpty;
    view.select.onclick = results.selected.start;
    isSelecting = results.selected.isActive;
    view.results.replaceChildren(results.isEmpty ? emptyState(visit, filters) : results.root);
    if (results.unsearched > 0) {
      const text = `Not searched: ${countedMedia(results.unsearched)}, analysed with a model that cannot read words.`;
      view.results.prepend(element("p", { className: "muted", role: "status" }, text));
    }
    view.correct.hidden = results.isEmpty || !narrows(filters);
    view.keepsake.hidden = view.correct.hidden || Boolean(filters.hidden);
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
    view.notAdded.textContent = `${counted(files.length, "file")} not added`;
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
    // Every shot of a burst, or the burst would be torn apart.
    const matching = await everyItem((page) => api.search({ ...searchQuery({ ...filters, best: "false" }), ...page }));
    const ids = matching.map((medium) => medium.id);
    if (await correctMedia(api, ids)) refresh();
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
  return { title: "Photos", root: view.root, shown: results.resume };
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
    return message("Nothing matches", "Try other words, fewer filters, or a longer time.", link("Show everything", {}));
  }
  const hidden = link("Look among the hidden", { hidden: "true" });
  hidden.classList.add("quiet");
  hidden.toggleAttribute("data-edits");
  if (session.access === "read") {
    return message("No photos yet", "They will appear here as soon as someone adds them.", hidden);
  }
  return message(
    "Your album starts here",
    "Drop photos, videos or whole folders anywhere on this page. " +
      "mekiki sorts them by month, picks the best of each burst and gathers the people in them.",
    fromTemplate("choose-files", {}).root,
    hidden,
  );
}
