// A round picture of a face. Its name always stands beside it, so it has no text of its own.

import { element, percent } from "./dom.js";
import { paging } from "./http.js";

/**
 * @param {Visit["api"]} api
 * @param {Api.FaceRef | null | undefined} face
 */
export function avatar(api, face) {
  if (!face) return element("span", { className: "avatar" });
  return element("img", { className: "avatar", loading: "lazy", alt: "", src: api.faceUrl(face) });
}

/**
 * No worker has cut a drawn face out, so the preview is, here.
 * @param {Visit["api"]} api
 * @param {Medium} medium
 * @param {Api.DrawnFace} face
 */
export function drawnAvatar(api, medium, { box: [x, y, width, height] }) {
  const side = Math.max(width, height);
  const picture = element("img", { alt: "", src: api.fileUrl(medium.id, "preview") });
  Object.assign(picture.style, {
    width: percent((medium.width ?? 1) / side),
    left: percent(((side - width) / 2 - x) / side),
    top: percent(((side - height) / 2 - y) / side),
  });
  return element("span", { className: "avatar cut-out" }, picture);
}

/**
 * Someone whose faces are all drawn has no cover, and gets the latest of those.
 * @param {Visit["api"]} api
 * @param {Api.Person} person
 */
export function portrait(api, person) {
  const shown = avatar(api, person.cover);
  const findDrawn = async () => {
    const [medium] = (await api.search({ people: person.id, ...paging(null, 1) })).items;
    const face = medium?.drawn_faces.find((drawn) => drawn.person === person.id);
    if (medium && face) shown.replaceWith(drawnAvatar(api, medium, face));
  };
  // The page is of use without the picture.
  if (!person.cover && person.media_count > 0) findDrawn().catch(() => {});
  return shown;
}
