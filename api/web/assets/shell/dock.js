// The bars at the bottom of the screen. They are stacked, so that none covers another.

import { find } from "../common/dom.js";

const dock = find(document, "#dock", HTMLElement);
// The page's end can be scrolled clear of them.
new ResizeObserver(() => document.body.style.setProperty("--dock-height", `${dock.offsetHeight}px`)).observe(dock);

/**
 * @param {HTMLElement} bar
 * @param {AbortSignal} signal takes it away
 */
export function showInDock(bar, signal) {
  if (signal.aborted) return;
  dock.append(bar);
  signal.addEventListener("abort", () => bar.remove());
}
