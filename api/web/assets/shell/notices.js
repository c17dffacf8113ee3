// Short messages about what an action did.

import { element, find } from "../common/dom.js";
import { hasStatus, messageOf } from "../common/http.js";
import { revisit } from "./routes.js";
import { say } from "../common/words.js";

const [SHOWN_MS, UNDOABLE_MS] = [6000, 30_000];
const DOUBLE_TAP_MS = 700;
const notice = find(document, "#notice", HTMLElement);
let [timer, deafUntil, address] = [0, 0, ""];

// A notice and a double tap belong to the page on which they were. `revisit` stays on that.
window.addEventListener("hashchange", ({ isTrusted }) => {
  if (!isTrusted || location.hash === address) return;
  notice.replaceChildren();
  deafUntil = 0;
});

/**
 * @param {string} text
 * @param {{failure?: boolean, undo?: () => Promise<unknown>}} options
 */
export function notify(text, { failure = false, undo } = {}) {
  notice.replaceChildren(element("span", {}, text));
  if (undo) notice.append(element("button", { onclick: acting(() => tryUndo(undo)) }, say("undo")));
  notice.classList.toggle("failure", failure);
  address = location.hash;
  clearTimeout(timer);
  timer = setTimeout(() => notice.replaceChildren(), undo ? UNDOABLE_MS : SHOWN_MS);
}

/** @param {() => Promise<unknown>} undo */
async function tryUndo(undo) {
  try {
    await undo();
    notify(say("undone"));
  } catch (error) {
    if (hasStatus(error, 409)) notify(say("undo-too-late"), { failure: true });
    else notify(messageOf(error), { failure: true, undo });
  }
}

/** @param {unknown} error */
export function report(error) {
  // The session has ended, which a new visit answers with the sign-in form.
  if (hasStatus(error, 401)) revisit();
  else notify(messageOf(error), { failure: true });
}

/**
 * A listener that runs `action` once at a time and reports its failure.
 * @param {() => Promise<unknown>} action
 */
export function acting(action) {
  let busy = false;
  return async (/** @type {Event} */ event) => {
    if (event.type === "submit") event.preventDefault();
    if (busy) return;
    busy = true;
    await action().catch(report);
    busy = false;
  };
}

/**
 * The same, for a button in a list that the action changes. Another row then slides under the finger, and a double tap
 * must not reach that one too.
 * @param {() => Promise<unknown>} action
 */
export function actingInList(action) {
  return acting(async () => {
    if (performance.now() < deafUntil) return;
    deafUntil = Infinity;
    // An earlier Undo must not pass for this action's.
    notice.replaceChildren();
    await action().finally(() => (deafUntil = performance.now() + DOUBLE_TAP_MS));
  });
}
