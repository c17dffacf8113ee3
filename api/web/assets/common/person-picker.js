// A dialog in which the user picks one of the album's people.

import { avatar } from "./avatar.js";
import { ask } from "./dialogs.js";
import { element, fromTemplate } from "./dom.js";
import { nameOf } from "./format.js";
import { everyItem } from "./http.js";

export const SOMEONE_NEW = "new";

/**
 * @param {Visit["api"]} api
 * @param {{question: string, except?: string | null, offerNew?: boolean}} options
 * @returns {Promise<Api.Person | typeof SOMEONE_NEW | undefined>}
 */
export async function pickPerson(api, { question, except, offerNew = false }) {
  const people = (await everyItem(api.people)).filter((person) => person.id !== except);
  people.sort((a, b) => Number(!a.name) - Number(!b.name) || b.media_count - a.media_count);
  const view = fromTemplate("person-picker", {
    question: HTMLElement,
    search: HTMLInputElement,
    choices: HTMLElement,
    nobody: HTMLElement,
    someoneNew: HTMLButtonElement,
  });
  view.question.textContent = question;
  view.root.setAttribute("aria-label", question);
  view.someoneNew.value = SOMEONE_NEW;
  view.someoneNew.hidden = !offerNew;

  /** @param {Api.Person} person */
  const choice = (person) => {
    const name = element("span", {}, nameOf(person));
    return element("button", { className: "face-chip", value: person.id }, avatar(api, person.cover), name);
  };
  const showMatches = () => {
    const wanted = view.search.value.trim().toLowerCase();
    const matches = people.filter((person) => nameOf(person).toLowerCase().includes(wanted));
    view.choices.replaceChildren(...matches.map(choice));
    view.nobody.hidden = matches.length > 0;
  };
  view.search.addEventListener("input", showMatches);
  showMatches();

  const answer = await ask(view.root);
  return answer === SOMEONE_NEW ? SOMEONE_NEW : people.find((person) => person.id === answer);
}
