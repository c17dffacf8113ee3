// Who and what is seen when in a video.

import { avatar } from "../common/avatar.js";
import { element, fromTemplate, percent } from "../common/dom.js";
import { faceGroups } from "../people/face-groups.js";
import { formatClock, formatLabel, nameOf } from "../common/format.js";
import { say } from "../common/words.js";

/** @typedef {{start: number, end: number, seek: number}} Stretch */

/**
 * @param {Showing} showing
 * @param {HTMLVideoElement} player
 */
export function appearances({ visit: { api }, medium, people, appearances: seen }, player) {
  const { duration, faces, subjects, best_second: bestSecond = null } = medium;
  if (!seen || !duration) return null;
  const view = fromTemplate("appearances", { lanes: HTMLElement, end: HTMLElement });
  view.end.textContent = formatClock(duration);
  const [samples, gap] = [seen.samples, sampleGap(seen, duration)];

  /** @type {(name: string, kind: string, stretches: Stretch[], face?: Api.FaceRef) => void} */
  const addLane = (name, kind, stretches, face) => {
    if (stretches.length === 0) return;
    const lane = fromTemplate("lane", { name: HTMLElement, track: HTMLElement });
    lane.root.classList.add(kind);
    lane.name.append(face ? avatar(api, face) : "", element("span", {}, name));
    for (const { start, end, seek } of stretches) {
      // No sample is nearer to the very end than the last one.
      const [from, to] = [Math.max(start, 0), duration - end <= gap / 2 && kind !== "best" ? duration : end];
      const mark = element("button", { title: say("stretch", { name, from: formatClock(from), to: formatClock(to) }) });
      Object.assign(mark.style, { left: percent(from / duration), width: percent((to - from) / duration) });
      mark.addEventListener("click", () => {
        player.pause();
        player.currentTime = seek;
        player.scrollIntoView({ block: "nearest" });
      });
      lane.track.append(mark);
    }
    view.lanes.append(lane.root);
  };

  for (const { person, clearest } of faceGroups(medium)) {
    const own = faces.filter((face) => face.person === person);
    if (person) addLane(nameOf(people.get(person)), "faces", stretchesOf(own, samples, gap), clearest);
  }
  const unknown = faces.filter((face) => !face.person);
  addLane(unknown.length < faces.length ? say("other-faces") : say("faces"), "faces", stretchesOf(unknown, samples, gap));
  for (const label of new Set(subjects.map((subject) => subject.label))) {
    const own = subjects.filter((subject) => subject.label === label);
    addLane(formatLabel(label), "subjects", stretchesOf(own, samples, gap));
  }
  if (bestSecond !== null) {
    const end = Math.min(bestSecond + 1, duration);
    addLane(say("best-second"), "best", [{ start: bestSecond, end, seek: (bestSecond + end) / 2 }]);
  }

  player.ontimeupdate = () => view.root.style.setProperty("--played", percent(player.currentTime / duration));
  return view.root;
}

/** @param {Finding[]} findings */
function secondsOf(findings) {
  return [...new Set(findings.flatMap(({ at }) => at ?? []))].sort((a, b) => a - b);
}

/**
 * The pipeline's settings bound the gap where few samples show it.
 * @param {Api.Appearances} seen
 * @param {number} duration
 */
function sampleGap({ samples, sample_seconds: usualGap, max_frames: mostSamples }, duration) {
  const gaps = samples.slice(1).map((second, index) => second - (samples[index] ?? 0));
  const median = gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)] ?? Infinity;
  return Math.min(median, Math.max(usualGap, duration / mostSamples));
}

/**
 * Joins findings in neighbouring samples. Where samples are missing the picture stood still, so a finding
 * holds until shortly before the next one.
 * @param {Finding[]} findings
 * @param {number[]} samples
 * @param {number} gap
 */
function stretchesOf(findings, samples, gap) {
  /** @type {Stretch[]} */
  const stretches = [];
  for (const second of secondsOf(findings)) {
    const [last, next = second] = [stretches.at(-1), samples.find((sample) => sample > second)];
    const end = Math.max(second + gap / 2, next - gap / 2);
    if (last && second - last.end < gap) last.end = end;
    else stretches.push({ start: second - gap / 2, end, seek: second });
  }
  return stretches;
}
