// The controls that narrow the timeline.

import { portrait } from "../common/avatar.js";
import { element, fromTemplate, setPressed } from "../common/dom.js";
import { formatLabel, formatMonth, nameOf } from "../common/format.js";
import { periodChoices } from "../keepsakes/periods.js";
import { chosenPeople, narrows, stacksBursts } from "./search-query.js";
import { say } from "../common/words.js";

/**
 * @param {Visit["api"]} api
 * @param {(filters: Query) => void} onChange
 */
export function filterBar(api, onChange) {
  const view = fromTemplate("filters", {
    words: HTMLFormElement,
    text: HTMLInputElement,
    understood: HTMLElement,
    people: HTMLElement,
    period: HTMLSelectElement,
    until: HTMLSelectElement,
    place: HTMLSelectElement,
    scene: HTMLSelectElement,
    subject: HTMLSelectElement,
    label: HTMLSelectElement,
    kind: HTMLSelectElement,
    together: HTMLButtonElement,
    smiling: HTMLButtonElement,
    favorite: HTMLButtonElement,
    hidden: HTMLButtonElement,
    best: HTMLButtonElement,
    like: HTMLButtonElement,
    likePicture: HTMLImageElement,
    clear: HTMLButtonElement,
    unfold: HTMLButtonElement,
  });
  const menus = /** @type {const} */ (["period", "until", "place", "scene", "subject", "label", "kind"]);
  const switches = /** @type {const} */ (["together", "smiling", "favorite", "hidden"]);
  /** @type {Query} */
  let filters = {};

  /** @param {Query} changes an empty value removes its filter */
  const change = (changes) => {
    const wanted = { ...filters, text: view.text.value.trim(), ...changes };
    onChange(Object.fromEntries(Object.entries(wanted).filter(([, value]) => value)));
  };
  // A period and a month to start from would only cut each other short.
  /** @type {Record<string, Query>} */
  const replaced = { period: { until: "" }, until: { period: "" } };
  for (const name of menus) {
    view[name].addEventListener("change", () => change({ ...replaced[name], [name]: view[name].value }));
  }
  for (const name of switches) {
    view[name].addEventListener("click", () => change({ [name]: filters[name] ? "" : "true" }));
  }
  view.words.addEventListener("submit", (event) => {
    event.preventDefault();
    change({});
  });
  view.text.addEventListener("input", () => view.text.value === "" && filters.text && change({ text: "" }));
  view.best.addEventListener("click", () => change({ best: String(!stacksBursts(filters)) }));
  view.like.addEventListener("click", () => change({ like: "" }));
  view.unfold.onclick = () => (view.unfold.ariaExpanded = String(view.unfold.ariaExpanded === "false"));
  view.clear.addEventListener("click", () => onChange({}));

  /** @param {Api.Person} person */
  const personChip = (person) => {
    const name = element("span", {}, nameOf(person));
    const chip = element("button", { className: "face-chip", value: person.id }, portrait(api, person), name);
    chip.addEventListener("click", () => {
      const chosen = new Set(chosenPeople(filters));
      if (!chosen.delete(person.id)) chosen.add(person.id);
      change({ people: [...chosen].join(","), ...(chosen.size < 2 && { together: "" }) });
    });
    return chip;
  };

  /** @param {Query} current */
  const show = (current) => {
    // Words that are still being typed stay when the choices are refreshed.
    if (current !== filters) view.text.value = current.text ?? "";
    filters = current;
    for (const name of menus) choose(view[name], filters[name] ?? "");
    for (const name of switches) setPressed(view[name], Boolean(filters[name]));
    setPressed(view.best, stacksBursts(filters));
    const chosen = chosenPeople(filters);
    for (const chip of view.people.querySelectorAll("button")) setPressed(chip, chosen.includes(chip.value));
    if (view.until.options[0]) view.until.options[0].text = filters.until ? say("newest") : say("jump-to");
    view.together.hidden = chosen.length < 2;
    view.like.hidden = !filters.like;
    if (filters.like) view.likePicture.src = api.fileUrl(encodeURIComponent(filters.like), "thumbnail");
    view.clear.hidden = !narrows(filters);
  };

  /**
   * @param {Api.Facets} facets
   * @param {Api.Person[]} people
   */
  const offer = ({ months, scenes, subjects, labels, places }, people) => {
    setChoices(view.period, periodChoices(months));
    setChoices(view.until, months.map(({ value }) => new Option(formatMonth(value), value)));
    setChoices(view.place, labelChoices(places));
    setChoices(view.scene, labelChoices(scenes));
    setChoices(view.subject, labelChoices(subjects));
    setChoices(view.label, labelChoices(labels));
    view.people.replaceChildren(...people.map(personChip));
    show(filters);
  };

  /** @param {Api.Understood[]} parts */
  const showUnderstood = (parts) => {
    const chips = parts.map(({ kind, label, text, without }) => {
      const chip = fromTemplate("understood", { label: HTMLElement });
      chip.label.textContent = label;
      chip.root.ariaLabel = say("remove-filter", { kind, label });
      chip.root.title = say("quote-hint", { text });
      chip.root.onclick = () => {
        change({ text: without });
        view.text.focus();
      };
      return chip.root;
    });
    view.understood.replaceChildren(...chips);
    view.understood.hidden = chips.length === 0;
  };
  return { root: view.root, show, offer, showUnderstood };
}

/**
 * @param {HTMLSelectElement} menu
 * @param {HTMLElement[]} choices
 */
function setChoices(menu, choices) {
  menu.replaceChildren(...[...menu.children].slice(0, 1), ...choices);
}

/**
 * @param {HTMLSelectElement} menu
 * @param {string} value
 */
function choose(menu, value) {
  // An address may name what the menu does not offer, such as one day.
  if (![...menu.options].some((option) => option.value === value)) menu.append(new Option(value, value));
  menu.value = value;
  menu.classList.toggle("chosen", value !== "");
  menu.hidden = menu.options.length < 2;
}

/** @param {Api.Facet[]} facets */
function labelChoices(facets) {
  return facets.map(({ value, count }) => new Option(`${formatLabel(value)} (${count})`, value));
}
