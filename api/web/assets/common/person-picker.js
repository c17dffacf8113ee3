// A dialog in which the user picks one of the album's people, or names a new one.

import { avatar, portrait } from "./avatar.js";
import { ask } from "./dialogs.js";
import { element, fromTemplate } from "./dom.js";
import { nameOf, plainName } from "./format.js";
import { everyItem } from "./http.js";
import { say } from "./words.js";

/**
 * Hidden people too.
 * @param {Visit["api"]} api
 */
export async function everyone(api) {
  const lists = ["false", "true"].map((hidden) => everyItem((page) => api.people({ hidden, ...page })));
  return (await Promise.all(lists)).flat();
}

/**
 * @param {Visit["api"]} api
 * @param {{question?: string, except?: string | null, offerNew?: boolean, unsaved?: string[]}} options
 *   `unsaved` are the names of new people who are still to be made
 * @returns {Promise<Api.Person | {id: null, name: string | null} | undefined>}
 */
export async function pickPerson(api, { question = say("who-is-this"), except, offerNew = true, unsaved = [] } = {}) {
  const people = (await everyone(api)).filter((person) => person.id !== except);
  people.sort((a, b) => Number(a.hidden) - Number(b.hidden) || Number(!a.name) - Number(!b.name) || b.media_count - a.media_count);
  const view = fromTemplate("person-picker", {
    question: HTMLElement,
    search: HTMLInputElement,
    choices: HTMLElement,
    nobody: HTMLElement,
    someoneNew: HTMLButtonElement,
    newLabel: HTMLElement,
  });
  view.root.ariaLabel = view.question.textContent = question;
  view.someoneNew.hidden = !offerNew;

  const offers = [...unsaved.map((name) => ({ id: null, name })), ...people].map((person, index) => {
    const face = person.id === null ? avatar(api, null) : portrait(api, person);
    const chip = element("button", { className: "face-chip", value: String(index) }, face, element("span", {}, nameOf(person)));
    if (person.id !== null && person.hidden) chip.append(element("span", { className: "muted" }, say("is-hidden")));
    return { person, chip };
  });
  const typed = () => view.search.value.trim();
  const matches = () => offers.filter(({ person }) => plainName(nameOf(person)).includes(plainName(typed())));
  const showMatches = () => {
    view.choices.replaceChildren(...matches().map(({ chip }) => chip));
    view.nobody.hidden = matches().length > 0;
    view.newLabel.textContent = typed() ? say("someone-new-named", { name: typed() }) : say("someone-new");
  };
  view.search.oninput = showMatches;
  view.search.onkeydown = (event) => {
    // In Japanese, Enter also ends the typing of a word. Safari shows that only by this code.
    if (event.key !== "Enter" || event.isComposing || event.keyCode === 229 || !typed()) return;
    event.preventDefault();
    const [first, second] = matches();
    if (first && !second) first.chip.click();
    else if (!first && offerNew) view.someoneNew.focus();
  };
  showMatches();

  const answer = await ask(view.root);
  return answer === view.someoneNew.value ? { id: null, name: typed() || null } : offers.find(({ chip }) => chip.value === answer)?.person;
}
