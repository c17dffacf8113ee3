// The result of a step that an operator added.

import { element } from "../common/dom.js";
import { photosLink } from "../shell/routes.js";
import { say } from "../common/words.js";

/** Longer JSON is folded away. */
const LONGEST_SHOWN = 60;

/**
 * @param {string} album
 * @param {string} step
 * @param {unknown} output
 * @returns {(Node | string)[]}
 */
export function outputOf(album, step, output) {
  if (Array.isArray(output) && output.every(isLabel)) {
    if (output.length === 0) return [say("none")];
    return output.flatMap(({ label, score }, index) => [
      index > 0 ? ", " : "",
      element("a", { href: photosLink(album, { label: `${step}:${label}`.toLowerCase() }) }, label),
      typeof score === "number" ? ` (${score.toFixed(2)})` : "",
    ]);
  }
  if (typeof output === "number") return [output.toLocaleString("en", { maximumSignificantDigits: 3 })];
  const text = typeof output === "string" ? output : JSON.stringify(output);
  if (text.length <= LONGEST_SHOWN) return [text];
  const whole = typeof output === "string" ? output : JSON.stringify(output, null, 2);
  return [element("details", {}, element("summary", {}, say("show")), element("pre", { className: "output" }, whole))];
}

/** @type {(album: string, outputs?: Record<string, unknown>) => (Node | string)[][]} */
export const outputLines = (album, outputs = {}) =>
  Object.entries(outputs).map(([step, output]) => [`${step}: `, ...outputOf(album, step, output)]);

/** @type {(item: unknown) => item is {label: string, score?: unknown}} */
const isLabel = (item) => item instanceof Object && "label" in item && typeof item.label === "string";
