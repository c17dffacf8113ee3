// Who each face is, and the user's corrections.

import { avatar } from "../common/avatar.js";
import { element, fromTemplate, percent } from "../common/dom.js";
import { faceGroups } from "../people/face-groups.js";
import { capitalised, formatAge, formatClock, nameOf } from "../common/format.js";
import { outputLines } from "./outputs.js";
import { acting, notify } from "../shell/notices.js";
import { pickPerson, SOMEONE_NEW } from "../common/person-picker.js";
import { personLink } from "../shell/routes.js";

/** @typedef {import("../people/face-groups.js").FaceGroup} FaceGroup */

const SHOWN_AT_FIRST = 6;
/** From 0.4 to 0.6, an expression is unknown. */
const [SMILING_ABOVE, EYES_CLOSED_BELOW] = [0.6, 0.25];

/**
 * @param {Showing} showing
 * @param {() => void} startDrawing
 */
export function faceList(showing, startDrawing) {
  const { medium, appearances, visit } = showing;
  const groups = faceGroups(medium, appearances).sort((a, b) => Number(!a.person) - Number(!b.person));
  const drawn = medium.drawn_faces.map((face, index) => drawnRow(showing, face, index));
  const rows = [...drawn, ...groups.map((group) => faceRow(showing, group))];
  const mayDraw = medium.kind === "photo" && visit.album.recognition && visit.session.access === "write";
  if (rows.length === 0 && !mayDraw) return null;
  const view = fromTemplate("face-list", {
    first: HTMLElement,
    more: HTMLElement,
    rest: HTMLElement,
    draw: HTMLButtonElement,
  });
  view.draw.hidden = !mayDraw;
  view.draw.onclick = startDrawing;
  view.first.append(...rows.slice(0, SHOWN_AT_FIRST));
  view.rest.append(...rows.slice(SHOWN_AT_FIRST));
  view.more.hidden = rows.length <= SHOWN_AT_FIRST;
  return view.root;
}

/**
 * @param {Showing} showing
 * @param {FaceGroup} group
 */
function faceRow({ visit: { album, api }, medium, people, update }, { person, places, clearest, face }) {
  const row = fromTemplate("face", {
    name: HTMLElement,
    notes: HTMLElement,
    corrections: HTMLElement,
    confirm: HTMLButtonElement,
    is: HTMLButtonElement,
    isNot: HTMLButtonElement,
  });
  row.root.prepend(avatar(api, clearest));
  const link = person && element("a", { href: personLink(album.id, person) }, nameOf(people.get(person)));
  row.name.append(link || (album.recognition ? "Not recognised" : "A face"));
  row.notes.textContent = notesOn(face);
  row.notes.after(...outputLines(album.id, face.outputs).map((line) => element("div", { className: "muted" }, ...line)));
  row.corrections.hidden = !album.recognition;

  /** @param {Says} says of the whole appearance, in a video */
  const say = async (says) => {
    await api.answer([{ faces: places, ...says }]);
    await update(await api.medium(medium.id));
  };
  /** @type {(says: Says, opposite: Says) => Promise<void>} */
  const correct = async (says, opposite) => {
    await say(says);
    notify("Thanks. mekiki will remember that.", { undo: () => say(opposite) });
  };
  const identify = async () => {
    const choice = await pickPerson(api, { question: "Who is this?", except: person, offerNew: true });
    if (choice === SOMEONE_NEW) location.assign(personLink(album.id, (await api.createPerson(places)).id));
    else if (choice) await correct({ is: choice.id }, person ? { is: person } : { forget: choice.id });
  };
  row.is.addEventListener("click", acting(identify));
  if (person) {
    row.isNot.onclick = acting(() => correct({ is_not: person }, { is: person }));
    row.confirm.onclick = acting(() => say({ is: person }).then(() => notify("Confirmed.")));
  } else {
    row.isNot.remove();
    row.confirm.remove();
  }
  return row.root;
}

/**
 * @param {Showing} showing
 * @param {Api.DrawnFace} face
 * @param {number} index
 */
function drawnRow({ visit: { album, api }, medium, people, update }, { box: [x, y, width, height], person }, index) {
  const row = fromTemplate("drawn-face", { picture: HTMLImageElement, name: HTMLAnchorElement, erase: HTMLElement });
  // No worker has cut this face out, so the preview is, here.
  const side = Math.max(width, height);
  const [left, top] = [(side - width) / 2 - x, (side - height) / 2 - y];
  row.picture.src = api.fileUrl(medium.id, "preview");
  Object.assign(row.picture.style, {
    width: percent((medium.width ?? 1) / side),
    left: percent(left / side),
    top: percent(top / side),
  });
  row.name.textContent = nameOf(people.get(person));
  row.name.href = personLink(album.id, person);
  row.erase.onclick = acting(async () => {
    await api.eraseDrawnFace(medium.id, index);
    await update(await api.medium(medium.id));
  });
  return row.root;
}

/** @param {Api.SeenFace} face */
function notesOn({ age_months: age = null, smile, eyes_open: eyesOpen, at = null, person }) {
  const notes = [
    age !== null && formatAge(age),
    at === null && smile > SMILING_ABOVE && "smiling",
    at === null && eyesOpen < EYES_CLOSED_BELOW && "eyes closed",
    at !== null && !person && `at ${formatClock(at)}`,
  ];
  return capitalised(notes.filter(Boolean).join(" · "));
}
