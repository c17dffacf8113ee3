// Who each face is, and the user's corrections.

import { assign, erase } from "../people/assigning.js";
import { avatar, drawnAvatar } from "../common/avatar.js";
import { element, fromTemplate } from "../common/dom.js";
import { changeFaces } from "./face-change.js";
import { faceGroups } from "../people/face-groups.js";
import { capitalised, formatAge, formatClock, nameOf } from "../common/format.js";
import { outputLines } from "./outputs.js";
import { acting, actingInList } from "../shell/notices.js";
import { pickPerson } from "../common/person-picker.js";
import { personLink } from "../shell/routes.js";
import { say } from "../common/words.js";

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
  const drawn = medium.drawn_faces.map((face) => drawnRow(showing, face));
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
function faceRow(showing, { person, places, clearest, face }) {
  const { visit: { album, api }, people } = showing;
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
  row.name.append(link || (album.recognition ? say("not-recognised") : say("a-face")));
  row.notes.textContent = notesOn(face);
  row.notes.after(...outputLines(album.id, face.outputs).map((line) => element("div", { className: "muted" }, ...line)));
  row.corrections.hidden = !album.recognition;

  /** @type {(says: Says, outcome?: string) => Promise<void>} of the whole appearance, in a video */
  const answer = (says, outcome) => changeFaces(showing, (action) => action.answer([{ faces: places, ...says }]), outcome);
  row.is.onclick = acting(() => identify(showing, { found: places }, person));
  if (person) {
    row.isNot.onclick = actingInList(() => answer({ is_not: person }));
    row.confirm.onclick = actingInList(() => answer({ is: person }, say("confirmed")));
  } else {
    row.isNot.remove();
    row.confirm.remove();
  }
  return row.root;
}

/**
 * @param {Showing} showing
 * @param {Api.DrawnFace} face
 */
function drawnRow(showing, face) {
  const { visit: { album, api }, medium, people } = showing;
  const row = fromTemplate("drawn-face", { name: HTMLAnchorElement, is: HTMLButtonElement, erase: HTMLButtonElement });
  const drawn = { ...face, medium: medium.id };
  row.root.prepend(drawnAvatar(api, medium, face));
  row.name.textContent = nameOf(people.get(face.person));
  row.name.href = personLink(album.id, face.person);
  row.is.onclick = acting(() => identify(showing, { drawn: [drawn] }, face.person));
  row.erase.onclick = actingInList(() => changeFaces(showing, (action) => erase(action, drawn), say("face-removed")));
  return row.root;
}

/**
 * @param {Showing} showing
 * @param {Parameters<typeof assign>[1]} faces
 * @param {string | null} [except]
 */
async function identify(showing, faces, except) {
  const choice = await pickPerson(showing.visit.api, { except });
  if (choice) await changeFaces(showing, (action) => assign(action, faces, choice));
}

/** @param {Api.SeenFace} face */
function notesOn({ age_months: age = null, smile, eyes_open: eyesOpen, at = null, person }) {
  const notes = [
    age !== null && formatAge(age),
    at === null && smile > SMILING_ABOVE && say("is-smiling"),
    at === null && eyesOpen < EYES_CLOSED_BELOW && say("eyes-closed"),
    at !== null && !person && say("at-second", { clock: formatClock(at) }),
  ];
  return capitalised(notes.filter(Boolean).join(" · "));
}
