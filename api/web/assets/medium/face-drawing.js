// Drawing a box around a face that the models missed, and saying who it is.

import { assign } from "../people/assigning.js";
import { showInDock } from "../shell/dock.js";
import { element, fromTemplate, percent } from "../common/dom.js";
import { changeFaces } from "./face-change.js";
import { acting } from "../shell/notices.js";
import { pickPerson } from "../common/person-picker.js";
import { say } from "../common/words.js";

/** In shares of the picture, as the box is. */
const [KEY_STEP, LEAST_SIDE] = [0.02, 0.01];
/** @type {Record<string, [number, number]>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {HTMLElement} frame */
export function faceDrawing(frame) {
  const bar = fromTemplate("face-drawing", { cancel: HTMLButtonElement, name: HTMLButtonElement });
  const drawn = element("div", { className: "box faces" });
  const sheet = element("div", { className: "drawing", tabIndex: 0, role: "application", ariaLabel: say("face-box") });
  sheet.append(drawn);
  let box = { x: 0, y: 0, width: 0, height: 0 };

  /** @param {typeof box} wanted */
  const place = (wanted) => {
    const [width, height] = [clamp(wanted.width, LEAST_SIDE, 1), clamp(wanted.height, LEAST_SIDE, 1)];
    box = { x: clamp(wanted.x, 0, 1 - width), y: clamp(wanted.y, 0, 1 - height), width, height };
    Object.assign(drawn.style, { left: percent(box.x), top: percent(box.y), width: percent(width), height: percent(height) });
  };
  const stop = () => {
    sheet.remove();
    bar.root.remove();
  };
  bar.cancel.onclick = stop;

  /** @param {PointerEvent} event */
  const pointOf = ({ clientX, clientY }) => {
    const { left, top, width, height } = sheet.getBoundingClientRect();
    return { x: clamp((clientX - left) / width, 0, 1), y: clamp((clientY - top) / height, 0, 1) };
  };
  sheet.onpointerdown = (down) => {
    const from = pointOf(down);
    sheet.setPointerCapture(down.pointerId);
    sheet.onpointermove = (move) => {
      const to = pointOf(move);
      const [width, height] = [Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
      place({ x: Math.min(from.x, to.x), y: Math.min(from.y, to.y), width, height });
    };
  };
  sheet.onlostpointercapture = () => (sheet.onpointermove = null);
  sheet.onkeydown = (event) => {
    const [across, down] = DIRECTIONS[event.key]?.map((sign) => sign * KEY_STEP) ?? [];
    if (event.key === "Escape") stop();
    else if (event.key === "Enter") bar.name.click();
    else if (across === undefined || down === undefined) return;
    else if (event.shiftKey) place({ ...box, width: box.width + across, height: box.height + down });
    else place({ ...box, x: box.x + across, y: box.y + down });
    event.preventDefault();
  };

  /** @param {Showing} showing */
  const start = (showing) => {
    const { visit: { api, signal }, medium } = showing;
    const [width, height] = [medium.width ?? 1, medium.height ?? 1];
    bar.name.onclick = acting(async () => {
      const choice = await pickPerson(api);
      if (!choice) return;
      const exact = [box.x * width, box.y * height, box.width * width, box.height * height];
      const pixels = /** @type {Api.Rect} */ (exact.map(Math.ceil));
      await changeFaces(showing, (action) => assign(action, { boxes: [{ medium: medium.id, box: pixels }] }, choice).then(stop));
    });
    place({ x: 0.4, y: 0.4, width: 0.2, height: 0.2 });
    frame.append(sheet);
    showInDock(bar.root, signal);
    frame.scrollIntoView({ block: "start" });
    sheet.focus({ preventScroll: true });
  };
  return { start, isActive: () => sheet.isConnected };
}
