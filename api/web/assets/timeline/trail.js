// The results that the user is browsing, kept while a medium is open for "next" and "back".

import { LARGEST_PAGE, paging } from "../common/http.js";
import { routeOf } from "../shell/routes.js";
import { searchQuery } from "./search-query.js";

const PAGE_SIZE = 60;
/** After a reload, a medium is looked for this far down its list. */
const FURTHEST_SEARCH = 10_000;

export class Trail {
  /** @type {Trail | null} */
  static latest = null;

  /** @type {{id: string, burst: string | undefined}[]} */
  #stops = [];
  /** @type {Cursor} */
  #cursor = null;
  /** @type {Promise<Medium[]> | null} */
  #loading = null;
  hasMore = true;
  /** How many media a search by words could not look at. */
  unsearched = 0;
  /** Whether the best match comes first, and not the newest. */
  ranked = false;
  /** @type {Api.Understood[]} */
  understood = [];
  /** The position of the medium that was opened last, or -1. */
  opened = -1;

  /**
   * @param {Visit["api"]} api
   * @param {Query} query
   * @param {string} home the address of the page that lists the results
   */
  constructor(api, query, home) {
    this.api = api;
    this.query = query;
    this.home = home;
  }

  /**
   * The one of a page that lists media, made anew from its address if another has come between.
   * @param {Visit["api"]} api
   * @param {string} home
   */
  static of(api, home) {
    if (Trail.latest?.home === home) return Trail.latest;
    const { section, id, query } = routeOf(home);
    if (section === "photos") return (Trail.latest = new Trail(api, searchQuery(query), home));
    if (section === "people" && id) return (Trail.latest = new Trail(api, { people: id }, home));
    return null;
  }

  get length() {
    return this.#stops.length;
  }

  /** Callers who ask at the same time share one page. */
  loadMore(wanted = PAGE_SIZE) {
    const limit = Math.min(Math.max(wanted, PAGE_SIZE), LARGEST_PAGE);
    this.#loading ??= this.#load(limit).finally(() => (this.#loading = null));
    return this.#loading;
  }

  /** @param {number} limit */
  async #load(limit) {
    const { items, next, unsearched = 0, ranked = false, understood = [] } = await this.api.search({ ...this.query, ...paging(this.#cursor, limit) });
    this.#stops.push(...items.map(({ id, burst }) => ({ id, burst: burst?.id })));
    this.#cursor = next;
    Object.assign(this, { unsearched, ranked, understood });
    this.hasMore = next !== null;
    return items;
  }

  /**
   * Notes that a medium is open.
   * @param {Medium} medium
   * @param {AbortSignal} signal
   * @returns {Promise<{previous?: string, next?: string}>}
   */
  async open(medium, signal) {
    const mayCome = () => this.hasMore && this.length < FURTHEST_SEARCH && medium.hidden === Boolean(this.query.hidden);
    while (this.#positionOf(medium) < 0 && mayCome() && !signal.aborted) await this.loadMore(this.length * 2);
    const position = this.#positionOf(medium);
    if (position < 0 || signal.aborted) return {};
    this.opened = position;
    if (position === this.length - 1 && this.hasMore) await this.loadMore();
    return { previous: this.#stops[position - 1]?.id, next: this.#stops[position + 1]?.id };
  }

  /**
   * A burst's lesser shots take the place of their stack.
   * @param {Medium} medium
   */
  #positionOf({ id, burst }) {
    const position = this.#stops.findIndex((stop) => stop.id === id);
    return position < 0 && burst ? this.#stops.findIndex((stop) => stop.burst === burst.id) : position;
  }

  /** @param {string} id */
  forget(id) {
    this.#stops = this.#stops.filter((stop) => stop.id !== id);
  }
}
