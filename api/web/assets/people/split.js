// Moving some of a person's faces to someone new.

import { assign } from "./assigning.js";
import { avatar, drawnAvatar } from "../common/avatar.js";
import { showInDock } from "../shell/dock.js";
import { fromTemplate } from "../common/dom.js";
import { endless } from "../common/endless.js";
import { faceGroups } from "./face-groups.js";
import { describe, formatDay, nameOf } from "../common/format.js";
import { paging } from "../common/http.js";
import { acting, notify } from "../shell/notices.js";
import { personLink } from "../shell/routes.js";
import { say } from "../common/words.js";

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
    bar: HTMLElement,
    count: HTMLElement,
    cancel: HTMLAnchorElement,
    move: HTMLButtonElement,
  });
  view.heading.textContent = say("split-question", { name: person.name ?? say("this-person") });
  view.cancel.href = personLink(album.id, person.id);
  /** @type {Set<{found: Api.FaceRef[], drawn: import("./assigning.js").Drawn[]}>} */
  const chosen = new Set();
  const showCount = () => {
    view.count.textContent = say("faces-chosen", { count: chosen.size });
    view.move.disabled = chosen.size === 0;
  };

  /** @param {Medium} medium */
  const append = (medium) => {
    const isTheirs = (/** @type {{person?: string | null}} */ face) => face.person === person.id;
    const found = faceGroups(medium).filter(isTheirs);
    const offers = [
      ...found.map(({ places, clearest }) => ({ picture: avatar(api, clearest), found: places, drawn: [] })),
      ...medium.drawn_faces.filter(isTheirs).map((face) => {
        return { picture: drawnAvatar(api, medium, face), found: [], drawn: [{ ...face, medium: medium.id }] };
      }),
    ];
    for (const offer of offers) {
      const choice = fromTemplate("face-choice", { box: HTMLInputElement, date: HTMLElement });
      choice.box.after(offer.picture);
      choice.box.setAttribute("aria-label", describe(medium));
      choice.date.textContent = medium.captured ? formatDay(medium.captured.local) : "";
      choice.box.addEventListener("change", () => {
        if (!chosen.delete(offer)) chosen.add(offer);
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
    const [action, offers] = [api.asAction(), [...chosen]];
    const faces = { found: offers.flatMap(({ found }) => found), drawn: offers.flatMap(({ drawn }) => drawn) };
    location.replace(personLink(album.id, await assign(action, faces, { id: null, name: null })));
    const undo = () => action.undo().then(() => location.replace(personLink(album.id, person.id)));
    notify(say("split-done"), { undo });
  });
  return { title: say("split-title", { name: nameOf(person) }), root: view.root, shown: () => showInDock(view.bar, signal) };
}
