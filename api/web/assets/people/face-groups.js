// A medium's faces as the user thinks of them: a video shows one person in many samples.

/** @typedef {{person?: string | null, places: Api.FaceRef[], clearest: Api.FaceRef, face: Api.SeenFace}} FaceGroup */

/**
 * One group for each face of a photo. In a video, one for each person; only `appearances` join unknown faces.
 * @param {Medium} medium
 * @param {Api.Appearances | null} [appearances]
 */
export function faceGroups({ id, kind, faces }, appearances) {
  const clarity = (/** @type {Api.SeenFace} */ face) => face.score * face.sharpness * (1 - face.turn);
  const firstOfGroup = new Map(appearances?.groups.flatMap((group) => group.map((index) => [index, group[0]])));
  /** @type {Map<string | number, FaceGroup>} */
  const groups = new Map();
  faces.forEach((face, index) => {
    const place = { medium_id: id, face: index };
    const key = kind === "video" ? (face.person ?? firstOfGroup.get(index) ?? index) : index;
    const group = groups.get(key) ?? { person: face.person, places: [], clearest: place, face };
    group.places.push(place);
    if (clarity(face) > clarity(group.face)) Object.assign(group, { clearest: place, face });
    groups.set(key, group);
  });
  return [...groups.values()];
}
