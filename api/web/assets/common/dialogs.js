// Questions that wait for an answer.

import { fromTemplate } from "./dom.js";

/**
 * Shows a dialog until it closes or the user goes elsewhere.
 * @param {HTMLElement} dialog
 * @returns {Promise<string>} the value of the button that closed it, or else nothing
 */
export function ask(dialog) {
  if (!(dialog instanceof HTMLDialogElement)) throw new Error("Only a dialog can ask.");
  const dismiss = () => dialog.close();
  window.addEventListener("hashchange", dismiss);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      window.removeEventListener("hashchange", dismiss);
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}

/** @typedef {{question: string, consequence: string, answer: string, otherAnswer?: string}} Choices */

/**
 * @param {Choices} words
 * @returns {Promise<string>} `yes` for the answer, `other` for the other, or else nothing
 */
export function choose({ question, consequence, answer, otherAnswer = "" }) {
  const dialog = fromTemplate("confirm", { question: HTMLElement, consequence: HTMLElement, yes: HTMLElement, other: HTMLElement });
  dialog.root.ariaLabel = dialog.question.textContent = question;
  dialog.consequence.textContent = consequence;
  dialog.yes.textContent = answer;
  dialog.other.textContent = otherAnswer;
  dialog.other.hidden = !otherAnswer;
  return ask(dialog.root);
}

/** @param {Choices} words */
export const confirmed = async (words) => (await choose(words)) === "yes";
