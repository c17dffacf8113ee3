// A round picture of a face.

import { element } from "./dom.js";

/**
 * Its name always stands beside it, so it has no text of its own.
 * @param {Visit["api"]} api
 * @param {Api.FaceRef | null | undefined} face
 */
export function avatar(api, face) {
  if (!face) return element("span", { className: "avatar" });
  return element("img", { className: "avatar", loading: "lazy", alt: "", src: api.faceUrl(face) });
}
