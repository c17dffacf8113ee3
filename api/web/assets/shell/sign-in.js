// The form for a pasted key.

import { fromTemplate } from "../common/dom.js";
import { hasStatus, messageOf } from "../common/http.js";
import { acting } from "./notices.js";
import { revisit } from "./routes.js";
import { signIn } from "./session.js";
import { say } from "../common/words.js";

/**
 * @param {boolean} linkRefused
 * @returns {View}
 */
export function signInView(linkRefused) {
  const { root, key, problem } = fromTemplate("sign-in", { key: HTMLInputElement, problem: HTMLElement });
  if (linkRefused) problem.textContent = say("link-refused");
  const submit = async () => {
    try {
      await signIn(key.value.trim());
      revisit();
    } catch (error) {
      problem.textContent = hasStatus(error, 401) ? say("key-refused") : messageOf(error);
      key.select();
    }
  };
  root.addEventListener("submit", acting(submit));
  return { title: say("sign-in"), root, shown: () => key.focus() };
}
