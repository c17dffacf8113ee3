// Signing in and out. The key is traded for a cookie, and the page keeps no copy.

import { confirmed } from "../common/dialogs.js";
import { ApiError, hasStatus, request } from "../common/http.js";
import { notify } from "./notices.js";
import { photosLink } from "./routes.js";
import { say } from "../common/words.js";

const PATH = "/v1/session";

/**
 * @param {string} method
 * @param {string} [key] instead of the cookie
 */
async function call(method, key) {
  // `fetch` refuses other characters in a header, and no key has them.
  if (key !== undefined && !/^[ -~]+$/.test(key)) throw new ApiError(401);
  return request(method, PATH, { key });
}

/** @type {(error: unknown) => Promise<null>} */
const nullIfRefused = (error) => (hasStatus(error, 401) ? Promise.resolve(null) : Promise.reject(error));

/** @type {(key: string) => Promise<void>} */
export const signIn = (key) => call("POST", key);

/** @type {() => Promise<void>} */
export const signOut = () => call("DELETE");

/** @type {(key?: string) => Promise<Api.Session | null>} */
export const currentSession = (key) => call("GET", key).catch(nullIfRefused);

/**
 * Signs in with a link's token. All tabs share the cookie, so this never takes rights away unasked.
 * @param {string} token
 */
export async function followLink(token) {
  const present = await currentSession();
  const linked = present && (await currentSession(token));
  if (present && linked?.album_id) {
    const isSameAlbum = present.album_id === linked.album_id;
    if (present.admin || (isSameAlbum && rankOf(present) > rankOf(linked))) {
      history.replaceState(null, "", photosLink(linked.album_id));
      return notify(say("still-signed-in"));
    }
    const switching = { question: say("switch-question"), consequence: say("switch-consequence"), answer: say("switch-answer") };
    if (!isSameAlbum && !(await confirmed(switching))) return;
  }
  // A link that has run out does no harm to a browser that is signed in already.
  await signIn(token).catch(nullIfRefused);
}

/** @param {Api.Session} session */
const rankOf = ({ access, originals }) => Number(access === "write") + Number(originals);

/** Takes a sign-in link's token out of the address, and so out of the history. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname);
  return token;
}
