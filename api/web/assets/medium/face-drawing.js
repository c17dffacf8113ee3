// Drawing a box around a face that the models missed, and saying who it is.

import { element, fromTemplate, percent } from "../common/dom.js";
import { acting, notify } from "../shell/notices.js";
import { pickPerson, SOMEONE_NEW } from "../common/person-picker.js";
import { personLink } from "../shell/routes.js";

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
  const sheet = element("div", { className: "drawing", tabIndex: 0, role: "application", ariaLabel: "The face’s box" });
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
    bar.root.hidden = true;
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
  const start = ({ visit: { album, api }, medium, update }) => {
    const [width, height] = [medium.width ?? 1, medium.height ?? 1];
    bar.name.onclick = acting(async () => {
      const choice = await pickPerson(api, { question: "Who is this?", except: null, offerNew: true });
      if (!choice) return;
      const exact = [box.x * width, box.y * height, box.width * width, box.height * height];
      const pixels = /** @type {Api.Rect} */ (exact.map(Math.ceil));
      const person = await api.drawFace(medium.id, pixels, choice === SOMEONE_NEW ? undefined : choice.id);
      stop();
      if (choice === SOMEONE_NEW) return location.assign(personLink(album.id, person.id));
      await update(await api.medium(medium.id));
      notify("Thanks. mekiki will remember that.");
    });
    place({ x: 0.4, y: 0.4, width: 0.2, height: 0.2 });
    frame.append(sheet);
    bar.root.hidden = false;
    frame.scrollIntoView({ block: "center" });
    sheet.focus({ preventScroll: true });
  };
  return { root: bar.root, start, isActive: () => sheet.isConnected };
}
