// Signing in and out. The key is traded for a cookie, and the page keeps no copy.

import { ApiError, hasStatus, request } from "../common/http.js";

const PATH = "/v1/session";

/** @param {string} key */
export async function signIn(key) {
  // `fetch` refuses other characters in a header, and no key has them.
  if (!/^[ -~]+$/.test(key)) throw new ApiError(401);
  await request("POST", PATH, { key });
}

export async function signOut() {
  await request("DELETE", PATH);
}

/** @returns {Promise<Api.Session | null>} */
export async function currentSession() {
  try {
    return await request("GET", PATH);
  } catch (error) {
    if (hasStatus(error, 401)) return null;
    throw error;
  }
}

/** Takes a sign-in link's token out of the address, and so out of the history. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname);
  return token;
}
