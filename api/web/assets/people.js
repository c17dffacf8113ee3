// Everyone in the album.

import { onUploadsArrived } from "./arrivals.js";
import { avatar } from "./avatar.js";
import { element, fromTemplate } from "./dom.js";
import { endless } from "./endless.js";
import { countedMedia, nameOf } from "./format.js";
import { paging } from "./http.js";
import { message } from "./message.js";
import { acting } from "./notices.js";
import { peopleLink, personLink, revisit, settingsLink } from "./routes.js";

const PAGE_SIZE = 60;

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function peopleView(visit) {
  const { album, api, route, signal } = visit;
  const hidden = route.query.hidden === "true";
  const view = fromTemplate("people", { heading: HTMLElement, other: HTMLAnchorElement, cards: HTMLElement });
  const title = hidden ? "Hidden people" : "People";
  view.heading.textContent = title;
  view.other.textContent = hidden ? "Everyone else" : "Hidden people";
  view.other.href = peopleLink(album.id, hidden ? {} : { hidden: "true" });

  /** @type {string | null} */
  let cursor = null;
  const loadMore = async () => {
    const page = await api.people({ ...(hidden && { hidden: "true" }), ...paging(cursor, PAGE_SIZE) });
    view.cards.append(...page.items.map((person) => personCard(api, person)));
    cursor = page.next;
  };
  await loadMore();
  if (view.cards.childElementCount === 0) {
    view.cards.replaceWith(emptyState(album, hidden));
    onUploadsArrived(visit, revisit);
  }
  view.root.append(endless({ hasMore: () => cursor !== null, loadMore, signal }));
  return { title, root: view.root };
}

/**
 * @param {Visit["api"]} api
 * @param {Person} person
 */
function personCard(api, person) {
  const card = fromTemplate("person-card", {
    link: HTMLAnchorElement,
    name: HTMLElement,
    count: HTMLElement,
    form: HTMLFormElement,
    newName: HTMLInputElement,
  });
  card.link.href = personLink(api.albumId, person.id);
  card.link.prepend(avatar(api, person.cover));
  card.name.textContent = nameOf(person);
  card.count.textContent = countedMedia(person.media_count);
  card.form.hidden = person.name !== null;
  const saveName = async () => {
    card.name.textContent = nameOf(await api.changePerson(person.id, { name: card.newName.value.trim() }));
    if (card.form.contains(document.activeElement)) card.link.focus();
    card.form.hidden = true;
  };
  card.form.addEventListener("submit", acting(saveName));
  return card.root;
}

/**
 * @param {Album} album
 * @param {boolean} hidden
 */
function emptyState(album, hidden) {
  if (hidden) return message("Nobody is hidden", "Passers-by can be hidden from their own page, and then wait here.");
  if (album.recognition) {
    return message("No people yet", "Someone appears here once their face is clear in a few photos or videos.");
  }
  const settings = element("a", { className: "button", href: settingsLink(album.id) }, "Settings");
  return message("Face recognition is off", "With it on, everyone gets an album of their own.", settings);
}
