// One photo or video, with all that is known of it.

import { appearances } from "./appearances.js";
import { details } from "./details.js";
import { element, fromTemplate, isShortcut } from "../common/dom.js";
import { faceDrawing } from "./face-drawing.js";
import { faceList } from "./face-list.js";
import { formatCause, formatFullDay, formatTaken } from "../common/format.js";
import { everyItem } from "../common/http.js";
import { deleteIfSure, mediumActions } from "./medium-actions.js";
import { message } from "../shell/message.js";
import { acting, report } from "../shell/notices.js";
import { qualityCard } from "./quality-card.js";
import { mediumLink, revisit } from "../shell/routes.js";
import { stage } from "./stage.js";
import { onSwipe } from "./swipe.js";
import { Trail } from "../timeline/trail.js";
import { say } from "../common/words.js";

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function mediumView(visit) {
  const { album, api, route, signal } = visit;
  const first = await api.medium(route.id);
  if (first.status !== "analyzed") return unanalysedView(visit, first);
  const view = fromTemplate("medium", {
    back: HTMLAnchorElement,
    heading: HTMLElement,
    previous: HTMLAnchorElement,
    next: HTMLAnchorElement,
    stage: HTMLElement,
    actions: HTMLElement,
    appearances: HTMLElement,
    faces: HTMLElement,
    quality: HTMLElement,
    details: HTMLElement,
  });
  const title = first.captured ? formatTaken(first.captured, formatFullDay) : first.file;
  view.heading.textContent = title;

  const [home, { from }] = [homeOf(visit), route.query];
  const trail = Trail.of(api, home);
  view.back.href = home;
  const showNeighbours = async () => {
    const neighbours = (await trail?.open(first, signal)) ?? {};
    for (const side of /** @type {const} */ (["previous", "next"])) {
      const id = neighbours[side];
      if (id) view[side].href = mediumLink(album.id, id, from ? { from } : {});
    }
  };
  // After a reload its list has to be read again, which need not hold up the picture.
  showNeighbours().catch(report);
  const leaveDeleted = () => {
    trail?.forget(first.id);
    location.replace(view.back.href);
  };

  const picture = stage(visit, first);
  const actions = mediumActions(leaveDeleted);
  const drawing = faceDrawing(picture.frame);
  view.stage.append(picture.root);
  onSwipe(picture.frame, (side) => drawing.isActive() || view[side].click());
  view.actions.append(actions.root);

  /** @param {Medium} medium */
  const update = async (medium) => {
    const seen = medium.kind === "video" ? api.appearances(medium.id) : null;
    const [people, shots, groups] = await Promise.all([peopleIn(api, medium), burstOf(api, medium), seen]);
    const showing = { visit, medium, people, appearances: groups, update };
    picture.show(showing);
    actions.show(showing);
    refill(view.appearances, appearances(showing, picture.player));
    refill(view.faces, faceList(showing, () => drawing.start(showing)));
    refill(view.quality, qualityCard(showing, shots));
    refill(view.details, details(visit, medium));
  };
  await update(first);

  /** @type {Record<string, HTMLElement>} */
  const shortcuts = { ArrowLeft: view.previous, ArrowRight: view.next, Escape: view.back };
  if (visit.session.access === "write") shortcuts.f = actions.favorite;
  const press = (/** @type {KeyboardEvent} */ event) => isShortcut(event) && shortcuts[event.key]?.click();
  document.addEventListener("keydown", (event) => drawing.isActive() || event.defaultPrevented || press(event), { signal });
  return { title, root: view.root };
}

/**
 * The address of the list that the medium was opened from.
 * @param {Visit} visit
 */
const homeOf = ({ album, route }) => `#/${album.id}/${route.query.from ?? "photos"}`;

/**
 * Keeps the keyboard's place when the control that had it is replaced.
 * @param {HTMLElement} slot
 * @param {HTMLElement | null} content
 */
function refill(slot, content) {
  const hadFocus = slot.contains(document.activeElement);
  slot.replaceChildren(content ?? "");
  slot.hidden = !content;
  if (hadFocus) slot.focus({ preventScroll: true });
}

/**
 * @param {Visit["api"]} api
 * @param {Medium} medium
 */
async function peopleIn(api, { faces, drawn_faces: drawn }) {
  const ids = new Set([...faces, ...drawn].flatMap((face) => face.person ?? []));
  const people = await Promise.all([...ids].map(api.person));
  return new Map(people.map((person) => [person.id, person]));
}

/**
 * @param {Visit["api"]} api
 * @param {Medium} medium
 */
async function burstOf(api, { burst }) {
  return burst ? everyItem((page) => api.search({ burst: burst.id, ...page })) : [];
}

/**
 * @param {Visit} visit
 * @param {Medium} medium
 * @returns {View}
 */
function unanalysedView(visit, medium) {
  const { api, session, signal } = visit;
  const actions = [];
  if (medium.status === "pending") {
    const wait = async () => {
      while (!signal.aborted && (await api.medium(medium.id, { wait: "5" })).status === "pending");
      if (!signal.aborted) revisit();
    };
    wait().catch(report);
  } else if (session.access === "write") {
    const retry = acting(() => api.retry(medium.id).then(revisit));
    const remove = acting(() => deleteIfSure(api, medium, () => location.replace(homeOf(visit))));
    actions.push(
      element("button", { className: "button primary", onclick: retry }, say("try-again")),
      element("button", { className: "button danger", onclick: remove }, say("delete")),
    );
  }
  const heading = medium.status === "pending" ? say("pending") : say("not-analysed");
  const text = medium.error ? formatCause(medium.error) : say("pending-help");
  const root = element("div", { className: "narrow" }, message(heading, text, ...actions), details(visit, medium));
  return { title: medium.file, root };
}
