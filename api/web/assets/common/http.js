// Requests to the API, which the session's cookie signs.

import { say } from "./words.js";

/** Other sites cannot add a header to a request, so the API takes this one as proof of the page. */
export const PAGE_HEADER = /** @type {const} */ (["X-Mekiki-Page", "1"]);
export const LARGEST_PAGE = 500;

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer
   * @param {string} body
   */
  constructor(status, body = "") {
    super(status === 0 ? say("unreachable") : detailIn(body, status));
    this.status = status;
    this.body = body;
  }
}

/**
 * @param {string} body
 * @param {number} status
 */
function detailIn(body, status) {
  try {
    const { code, detail } = JSON.parse(body);
    return say("problem", { code, detail: detail[0].toUpperCase() + detail.slice(1) });
  } catch {
    // A proxy's errors are no problem details.
    return say("server-error", { status });
  }
}

/**
 * @param {unknown} error
 * @param {number[]} statuses
 */
export function hasStatus(error, ...statuses) {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function withQuery(path, query) {
  const text = new URLSearchParams(query).toString();
  return text ? `${path}?${text}` : path;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {{query?: Query, body?: object, file?: Blob, key?: string, action?: string, signal?: AbortSignal}} options
 * @returns {Promise<any>}
 */
export async function request(method, path, { query = {}, body, file, key, action, signal } = {}) {
  const headers = new Headers([[...PAGE_HEADER]]);
  if (body) headers.set("Content-Type", "application/json");
  if (file) headers.set("Content-Type", "application/octet-stream");
  if (key) headers.set("Authorization", `Bearer ${key}`);
  if (action) headers.set("X-Mekiki-Action", action);
  let response, text;
  try {
    response = await fetch(withQuery(path, query), { method, headers, body: file ?? JSON.stringify(body), signal });
    text = await response.text();
  } catch {
    throw new ApiError(0);
  }
  if (!response.ok) throw new ApiError(response.status, text);
  return text ? JSON.parse(text) : null;
}

/**
 * @param {Cursor} cursor
 * @param {number} limit
 * @returns {Query}
 */
export function paging(cursor, limit) {
  return { limit: String(limit), ...(cursor && { cursor }) };
}

/**
 * @template T
 * @param {(query: Query) => Promise<Page<T>>} list
 */
export async function everyItem(list) {
  const items = [];
  let cursor = null;
  do {
    const page = await list(paging(cursor, LARGEST_PAGE));
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}
