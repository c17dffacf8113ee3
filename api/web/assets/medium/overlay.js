// Boxes, skeletons and labels, placed in shares of the picture so that they follow its size.

import { element, percent } from "../common/dom.js";
import { formatLabel } from "../common/format.js";

const SVG = "http://www.w3.org/2000/svg";
/** Pairs of COCO's keypoints: shoulders and arms, then trunk, then legs. */
const BONES = /** @type {const} */ ([
  [5, 6], [5, 7], [7, 9], [6, 8], [8, 10],
  [5, 11], [6, 12], [11, 12],
  [11, 13], [13, 15], [12, 14], [14, 16],
]);
/** The model places a joint that it cannot see anywhere, with a low score. */
const LEAST_JOINT_SCORE = 0.3;
/** The label of a box that starts this close to an edge would be cut off there. */
const [TOP_MARGIN, RIGHT_MARGIN] = [0.07, 0.2];

/**
 * @param {Pick<Showing, "medium" | "people">} showing
 * @param {number | null} at the second within a video
 */
export function drawFindings({ medium, people }, at) {
  const [width, height] = [medium.width ?? 1, medium.height ?? 1];
  const isNow = (/** @type {Finding} */ finding) => finding.at === at;

  /** @type {(finding: Pick<Finding, "box">, layer: string, label?: string | null) => HTMLElement} */
  const box = ({ box: [x, y, boxWidth, boxHeight] }, layer, label) => {
    const drawn = element("div", { className: `box ${layer}` });
    drawn.classList.toggle("at-top", y / height < TOP_MARGIN);
    drawn.classList.toggle("at-right", 1 - x / width < RIGHT_MARGIN);
    Object.assign(drawn.style, {
      left: percent(x / width),
      top: percent(y / height),
      width: percent(boxWidth / width),
      height: percent(boxHeight / height),
    });
    if (label) drawn.append(element("span", {}, label));
    return drawn;
  };

  const skeletons = svg("svg", { class: "poses", viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" });
  skeletons.append(...medium.poses.filter(isNow).flatMap(skeleton));
  return [
    skeletons,
    ...medium.subjects.filter(isNow).map((subject) => box(subject, "subjects", formatLabel(subject.label))),
    ...medium.faces.filter(isNow).map((face) => box(face, "faces", people.get(face.person ?? "")?.name)),
    ...medium.drawn_faces.map((face) => box(face, "faces", people.get(face.person)?.name)),
  ];
}

/** @param {Api.Pose} pose */
function skeleton({ keypoints }) {
  const joints = keypoints.map(([x, y, score = 0]) => (score >= LEAST_JOINT_SCORE ? `${x} ${y}` : null));
  const bones = BONES.flatMap(([from, to]) => (joints[from] && joints[to] ? `M${joints[from]}L${joints[to]}` : []));
  // A line of no length with round ends is a dot whose size does not depend on the picture's.
  const dots = joints.flatMap((joint) => (joint ? `M${joint}h0` : []));
  return [svg("path", { class: "bones", d: bones.join("") }), svg("path", { class: "joints", d: dots.join("") })];
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svg(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}
