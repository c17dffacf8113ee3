// Moving some of a person's faces to someone new.

import { avatar } from "../common/avatar.js";
import { fromTemplate } from "../common/dom.js";
import { endless } from "../common/endless.js";
import { faceGroups } from "./face-groups.js";
import { counted, describe, formatDay, nameOf } from "../common/format.js";
import { LARGEST_PAGE, paging } from "../common/http.js";
import { acting, notify } from "../shell/notices.js";
import { personLink } from "../shell/routes.js";

const PAGE_SIZE = 100;

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function splitView({ album, api, route, signal }) {
  const person = await api.person(route.id);
  const view = fromTemplate("split", {
    heading: HTMLElement,
    faces: HTMLElement,
    count: HTMLElement,
    cancel: HTMLAnchorElement,
    move: HTMLButtonElement,
  });
  view.heading.textContent = `Which faces are not ${person.name ?? "this person"}?`;
  view.cancel.href = personLink(album.id, person.id);
  /** @type {Set<Api.FaceRef[]>} */
  const chosen = new Set();
  const showCount = () => {
    view.count.textContent = `${counted(chosen.size, "face")} chosen`;
    view.move.disabled = chosen.size === 0;
  };

  /** @param {Medium} medium */
  const append = (medium) => {
    for (const { places, clearest } of faceGroups(medium).filter((group) => group.person === person.id)) {
      const choice = fromTemplate("face-choice", { box: HTMLInputElement, date: HTMLElement });
      choice.box.after(avatar(api, clearest));
      choice.box.setAttribute("aria-label", describe(medium));
      choice.date.textContent = medium.captured ? formatDay(medium.captured.local) : "";
      choice.box.addEventListener("change", () => {
        if (!chosen.delete(places)) chosen.add(places);
        showCount();
      });
      view.faces.append(choice.root);
    }
  };
  /** @type {Cursor} */
  let cursor = null;
  const loadMore = async () => {
    const page = await api.search({ people: person.id, ...paging(cursor, PAGE_SIZE) });
    page.items.forEach(append);
    cursor = page.next;
  };
  await loadMore();
  view.faces.after(endless({ hasMore: () => cursor !== null, loadMore, signal }));
  showCount();

  view.move.onclick = acting(async () => {
    const faces = [...chosen].flat();
    const created = await api.split(person.id, faces.splice(0, LARGEST_PAGE));
    // A few long videos hold more faces than one request takes.
    while (faces.length > 0) {
      await api.merge(created.id, (await api.split(person.id, faces.splice(0, LARGEST_PAGE))).id);
    }
    notify("These faces are now a person of their own.");
    location.replace(personLink(album.id, created.id));
  });
  return { title: `Split ${nameOf(person)}`, root: view.root };
}
