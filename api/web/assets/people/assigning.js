// Giving faces to a person: those that the models found, and those that a user drew.

import { LARGEST_PAGE } from "../common/http.js";

/** @typedef {Api.DrawnFace & {medium: string}} Drawn */

/**
 * @param {Visit["api"]} api
 * @param {{found?: Api.FaceRef[], drawn?: Drawn[], boxes?: Pick<Drawn, "medium" | "box">[]}} faces `boxes` are yet to be drawn
 * @param {Choice} choice
 * @returns {Promise<string>} the person's id
 */
export async function assign(api, { found = [], drawn = [], boxes = [] }, choice) {
  let id = choice.id ?? "";
  // A few long videos hold more faces than one request takes.
  for (let done = 0; done < found.length; done += LARGEST_PAGE) {
    const faces = found.slice(done, done + LARGEST_PAGE);
    if (id) await api.answer([{ faces, is: id }]);
    else id = (await api.createPerson(faces)).id;
  }
  // Drawn again first, so that a failure loses none.
  for (const { medium, box } of [...boxes, ...drawn]) id = (await api.drawFace(medium, box, id || undefined)).id;
  for (const face of drawn) await erase(api, face);
  if (!choice.id && choice.name) await api.changePerson(id, { name: choice.name });
  return id;
}

/**
 * It is looked up anew, since its index changes when another is erased.
 * @param {Visit["api"]} api
 * @param {Drawn} face
 */
export async function erase(api, { medium, box, person }) {
  const index = (await api.medium(medium)).drawn_faces.findIndex((it) => it.person === person && String(it.box) === String(box));
  if (index >= 0) await api.eraseDrawnFace(medium, index);
}
