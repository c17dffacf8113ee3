// Saying that two people are one, with both in view.

import { avatar, portrait } from "../common/avatar.js";
import { ask } from "../common/dialogs.js";
import { element, fromTemplate } from "../common/dom.js";
import { faceGroups } from "./face-groups.js";
import { countedMedia, formatDay, formatList, mediaOf, nameOf, plainName } from "../common/format.js";
import { paging } from "../common/http.js";
import { notify } from "../shell/notices.js";
import { everyone } from "../common/person-picker.js";
import { revisit } from "../shell/routes.js";
import { say } from "../common/words.js";

const FACES_SHOWN = 4;

/**
 * @param {Visit["api"]} api
 * @param {Api.Person} kept
 * @param {Api.Person} absorbed
 * @returns {Promise<Api.Person | null>} null where the user keeps them apart
 */
export async function mergeIfSure(api, kept, absorbed, question = say("merge-question")) {
  const view = fromTemplate("merge", {
    question: HTMLElement,
    sides: HTMLElement,
    consequence: HTMLElement,
    hiding: HTMLElement,
    hidden: HTMLInputElement,
  });
  const asksAboutHiding = kept.hidden !== absorbed.hidden;
  view.hiding.hidden = !asksAboutHiding;
  view.question.textContent = question;
  view.root.setAttribute("aria-label", question);
  view.sides.append(...(await Promise.all([kept, absorbed].map((person) => side(api, person)))));
  const differs = (/** @type {"name" | "birth_date"} */ field) => kept[field] && absorbed[field] !== kept[field];
  const dropped = [
    absorbed.name && differs("name") ? [say("the-name", { name: absorbed.name })] : [],
    absorbed.birth_date && differs("birth_date") ? [say("the-birth-date", { day: formatDay(absorbed.birth_date) })] : [],
  ].flat();
  const name = kept.name ?? absorbed.name;
  const born = kept.birth_date ?? absorbed.birth_date;
  const early = born ? await Promise.all([kept, absorbed].map(({ id }) => api.beforeBirth(id, born))) : [];
  const leaving = early.reduce((sum, { media_count }) => sum + media_count, 0);
  view.consequence.textContent = [
    name ? say("merged-into-named", { name }) : say("merged-into-one"),
    say("merge-drops", { count: dropped.length, dropped: formatList(dropped) }),
    born && leaving > 0 ? say("merge-keeps-out", { day: formatDay(born), media: countedMedia(leaving) }) : "",
  ].join(" ");
  if ((await ask(view.root)) !== "yes") return null;
  const action = api.asAction();
  const merged = await action.merge(kept.id, absorbed.id, asksAboutHiding ? view.hidden.checked : undefined);
  notify(merged.hidden ? say("merged-and-hidden") : say("merged"), { undo: () => action.undo().then(revisit) });
  return merged;
}

/**
 * After `person` was named: two of one name are most often one child at two ages.
 * @param {Visit["api"]} api
 * @param {Api.Person} person
 */
export async function offerMergeWithNamesake(api, person) {
  const plain = (/** @type {Api.Person} */ { name }) => plainName(name ?? "");
  const isNamesake = (/** @type {Api.Person} */ other) => other.id !== person.id && plain(other) === plain(person);
  const namesake = person.name && (await everyone(api)).find(isNamesake);
  return namesake ? mergeIfSure(api, namesake, person, say("same-namesake", { name: nameOf(namesake) })) : null;
}

/**
 * @param {Visit["api"]} api
 * @param {Api.Person} person
 */
async function side(api, person) {
  const { items } = await api.search({ people: person.id, best: "true", ...paging(null, FACES_SHOWN) });
  const faces = items.flatMap((medium) => faceGroups(medium).find((group) => group.person === person.id)?.clearest ?? []);
  const born = person.birth_date ? ` · ${say("born", { day: formatDay(person.birth_date) })}` : "";
  return element(
    "div",
    {},
    element("div", { className: "row" }, ...(faces.length > 0 ? faces.map((face) => avatar(api, face)) : [portrait(api, person)])),
    element("strong", {}, nameOf(person)),
    element("p", { className: "muted" }, mediaOf(person) + born),
  );
}
