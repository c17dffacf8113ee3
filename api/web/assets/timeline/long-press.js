// A finger that rests on something.

const HOLD_MS = 500;

/**
 * @param {HTMLElement} target
 * @param {() => void} onHeld instead of the click, and of the browser's menu
 */
export function onLongPress(target, onHeld) {
  let [timer, isTouch, wasHeld] = [0, false, false];
  const hold = () => {
    clearTimeout(timer);
    if (!wasHeld) onHeld();
    wasHeld = true;
  };
  target.addEventListener("pointerdown", ({ pointerType }) => {
    [isTouch, wasHeld] = [pointerType === "touch", false];
    if (isTouch) timer = setTimeout(hold, HOLD_MS);
  });
  // Scrolling cancels the pointer.
  for (const end of ["pointerup", "pointercancel"]) target.addEventListener(end, () => clearTimeout(timer));
  // Android may open its menu sooner, and iOS sends no such event.
  target.addEventListener("contextmenu", (event) => {
    if (!isTouch) return;
    event.preventDefault();
    hold();
  });
  target.addEventListener("click", (event) => {
    if (!wasHeld) return;
    wasHeld = false;
    event.preventDefault();
    event.stopImmediatePropagation();
  });
}
