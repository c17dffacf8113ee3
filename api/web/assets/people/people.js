// Everyone in the album.

import { portrait } from "../common/avatar.js";
import { element, fromTemplate, replaceEntries } from "../common/dom.js";
import { endless } from "../common/endless.js";
import { mediaOf, nameOf } from "../common/format.js";
import { LARGEST_PAGE, paging } from "../common/http.js";
import { offerMergeWithNamesake } from "./merging.js";
import { message } from "../shell/message.js";
import { acting, notify } from "../shell/notices.js";
import { keepPlace, savedPlace } from "../shell/place.js";
import { peopleLink, personLink, reviewLink, revisit, settingsLink } from "../shell/routes.js";
import { followWork } from "../common/work.js";
import { say } from "../common/words.js";

const PAGE_SIZE = 60;

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function peopleView(visit) {
  const { album, api, route, signal } = visit;
  const hidden = route.query.hidden === "true";
  const view = fromTemplate("people", {
    heading: HTMLElement,
    other: HTMLAnchorElement,
    review: HTMLAnchorElement,
    empty: HTMLElement,
    cards: HTMLElement,
  });
  const title = hidden ? say("hidden-people") : say("people");
  view.heading.textContent = title;
  view.other.textContent = hidden ? say("everyone-else") : say("hidden-people");
  view.other.href = peopleLink(album.id, hidden ? {} : { hidden: "true" });
  view.review.href = reviewLink(album.id);
  view.review.hidden = hidden || !album.recognition;
  view.empty.append(emptyState(album, hidden));

  let [wanted, hasMore, shown] = [savedPlace().loaded ?? PAGE_SIZE, false, ""];
  // Always from the start, since a regrouping changes the order.
  const load = async () => {
    /** @type {Api.Person[]} */
    const people = [];
    /** @type {Cursor} */
    let cursor = null;
    do {
      const limit = Math.min(wanted - people.length, LARGEST_PAGE);
      const page = await api.people({ ...(hidden && { hidden: "true" }), ...paging(cursor, limit) });
      people.push(...page.items);
      cursor = page.next;
    } while (cursor && people.length < wanted);
    hasMore = cursor !== null;
    if (JSON.stringify(people) === shown) return;
    shown = JSON.stringify(people);
    replaceEntries(view.cards, people.map((person) => personCard(api, person, load)));
    view.empty.hidden = people.length > 0;
  };
  const loadMore = () => {
    keepPlace({ loaded: (wanted += PAGE_SIZE) });
    return load();
  };
  const isTyping = () => [...view.cards.querySelectorAll("input")].some((name) => name.value || name.matches(":focus"));
  await load();
  view.heading.after(followWork(visit, async () => isTyping() || load()));
  view.root.append(endless({ hasMore: () => hasMore, loadMore, signal }));
  return { title, root: view.root };
}

/**
 * @param {Visit["api"]} api
 * @param {Api.Person} person
 * @param {() => Promise<void>} onMerged
 */
function personCard(api, person, onMerged) {
  const card = fromTemplate("person-card", {
    link: HTMLAnchorElement,
    name: HTMLElement,
    count: HTMLElement,
    form: HTMLFormElement,
    newName: HTMLInputElement,
  });
  card.link.href = personLink(api.albumId, person.id);
  card.link.prepend(portrait(api, person));
  card.name.textContent = nameOf(person);
  card.count.textContent = mediaOf(person);
  card.form.hidden = person.name !== null;
  const saveName = async () => {
    const action = api.asAction();
    const named = await action.changePerson(person.id, { name: card.newName.value.trim() });
    card.name.textContent = nameOf(named);
    if (card.form.contains(document.activeElement)) card.link.focus();
    card.form.hidden = true;
    card.form.reset();
    notify(say("saved"), { undo: () => action.undo().then(revisit) });
    if (await offerMergeWithNamesake(api, named)) await onMerged();
  };
  card.form.addEventListener("submit", acting(saveName));
  return card.root;
}

/**
 * @param {Api.Album} album
 * @param {boolean} hidden
 */
function emptyState(album, hidden) {
  if (hidden) return message(say("nobody-hidden"), say("nobody-hidden-help"));
  if (album.recognition) {
    return message(say("no-people"), say("no-people-help"));
  }
  const settings = element("a", { className: "button", href: settingsLink(album.id) }, say("settings"));
  return message(say("recognition-off"), say("recognition-off-help"), settings);
}
