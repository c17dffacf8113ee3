// One person's own album, with their name and birth date.

import { portrait } from "../common/avatar.js";
import { confirmed } from "../common/dialogs.js";
import { fromTemplate, today } from "../common/dom.js";
import { countedMedia, formatDay, mediaOf, nameOf } from "../common/format.js";
import { makeFromSearch } from "../keepsakes/from-search.js";
import { gallery } from "../timeline/gallery.js";
import { mergeIfSure, offerMergeWithNamesake } from "./merging.js";
import { message } from "../shell/message.js";
import { acting, notify } from "../shell/notices.js";
import { pickPerson } from "../common/person-picker.js";
import { peopleLink, personLink, photosLink, revisit, splitLink } from "../shell/routes.js";
import { followWork } from "../common/work.js";
import { say } from "../common/words.js";

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function personView(visit) {
  const { album, api, route, signal } = visit;
  const theirMedia = () => gallery(api, { people: route.id }, signal, revisit);
  const [person, first] = await Promise.all([api.person(route.id), theirMedia()]);
  let media = first;
  const view = fromTemplate("person", {
    back: HTMLAnchorElement,
    portrait: HTMLElement,
    heading: HTMLElement,
    summary: HTMLElement,
    search: HTMLAnchorElement,
    keepsake: HTMLButtonElement,
    media: HTMLElement,
    edit: HTMLButtonElement,
    merge: HTMLButtonElement,
    split: HTMLAnchorElement,
    hide: HTMLButtonElement,
    hideLabel: HTMLElement,
    remove: HTMLButtonElement,
    form: HTMLFormElement,
    name: HTMLInputElement,
    birthDate: HTMLInputElement,
  });
  view.back.href = peopleLink(album.id, person.hidden ? { hidden: "true" } : {});
  view.portrait.prepend(portrait(api, person));
  view.heading.textContent = nameOf(person);
  view.search.href = photosLink(album.id, { people: person.id });
  view.split.href = splitLink(album.id, person.id);
  /** @param {Api.Person} latest */
  const showMedia = (latest) => {
    const born = latest.birth_date && say("born", { day: formatDay(latest.birth_date) });
    view.summary.textContent = [mediaOf(latest), born, latest.hidden && say("is-hidden")].filter(Boolean).join(" · ");
    const nothing = say("person-without-photos-help");
    view.media.replaceChildren(media.isEmpty ? message(say("person-without-photos"), nothing) : media.root);
  };
  showMedia(person);
  view.keepsake.onclick = acting(() => makeFromSearch(api, { people: person.id }));
  let count = mediaOf(person);
  const refresh = async () => {
    const latest = await api.person(person.id);
    if (mediaOf(latest) === count || media.isSelecting()) return;
    [count, media] = [mediaOf(latest), await theirMedia()];
    showMedia(latest);
  };
  view.summary.after(followWork(visit, refresh));

  /** @param {boolean} open */
  const openForm = (open) => {
    view.form.hidden = !open;
    view.edit.setAttribute("aria-expanded", String(open));
  };
  openForm(person.name === null);
  view.edit.addEventListener("click", () => {
    openForm(Boolean(view.form.hidden));
    view.name.focus();
  });
  view.name.value = person.name ?? "";
  Object.assign(view.birthDate, { value: person.birth_date ?? "", max: today() });
  /** @type {(changes: Api.ChangePerson, outcome: string) => Promise<Api.Person>} */
  const change = async (changes, outcome) => {
    const action = api.asAction();
    const saved = await action.changePerson(person.id, changes);
    notify(outcome, { undo: () => action.undo().then(revisit) });
    return saved;
  };
  const save = async () => {
    // Only what was edited here is sent: someone else may have set the other field meanwhile.
    const [name, birthDate] = [view.name.value.trim() || null, view.birthDate.value || null];
    const changes = {
      ...(name !== person.name && { name }),
      ...(birthDate !== person.birth_date && { birth_date: birthDate }),
    };
    if (changes.birth_date && !(await acceptsLosses(api, person, changes.birth_date))) return;
    const saved = await change(changes, say("saved"));
    const merged = "name" in changes && (await offerMergeWithNamesake(api, saved));
    if (merged) history.replaceState(null, "", personLink(album.id, merged.id));
    // A birth date rules out earlier photos.
    revisit();
  };
  view.form.addEventListener("submit", acting(save));

  view.hideLabel.textContent = person.hidden ? say("unhide") : say("hide");
  view.hide.onclick = acting(() => change({ hidden: !person.hidden }, say("person-hidden", { hidden: !person.hidden })).then(revisit));
  view.merge.onclick = acting(() => merge(api, person));
  view.remove.onclick = acting(() => remove(api, person));
  view.remove.hidden = person.name === null && person.birth_date === null;
  return { title: nameOf(person), root: view.root, shown: media.resume };
}

/**
 * A mistyped year shows itself by how many photos it rules out.
 * @param {Visit["api"]} api
 * @param {Api.Person} person
 * @param {string} born
 */
async function acceptsLosses(api, person, born) {
  const { media_count } = await api.beforeBirth(person.id, born);
  if (media_count === 0) return true;
  return confirmed({
    question: say("born-question", { day: formatDay(born) }),
    consequence: say("born-consequence", { media: countedMedia(media_count) }),
    answer: say("save-date"),
  });
}

/**
 * @param {Visit["api"]} api
 * @param {Api.Person} person
 */
async function merge(api, person) {
  const other = await pickPerson(api, { question: say("who-is-the-same"), except: person.id, offerNew: false });
  if (!other || other.id === null) return;
  const [kept, absorbed] = other.name && !person.name ? [other, person] : [person, other];
  const merged = await mergeIfSure(api, kept, absorbed);
  if (!merged) return;
  history.replaceState(null, "", personLink(api.albumId, merged.id));
  revisit();
}

/**
 * @param {Visit["api"]} api
 * @param {Api.Person} person
 */
async function remove(api, person) {
  const sure = await confirmed({
    question: say("delete-person-question"),
    consequence: say("delete-person-consequence"),
    answer: say("delete"),
  });
  if (!sure) return;
  await api.deletePerson(person.id);
  location.replace(peopleLink(api.albumId));
  notify(say("deleted"));
}
