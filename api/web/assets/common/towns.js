// The towns that a typed name may mean, to choose from.

import { element, setPressed } from "./dom.js";

/**
 * @param {Visit["api"]} api
 * @param {HTMLInputElement} field
 * @param {HTMLElement} list
 * @returns {() => string} the position of the town that was clicked, or else the text
 */
export function offerTowns(api, field, list) {
  let position = "";
  /** @param {Api.Namesake} town */
  const chipOf = ({ name, location, taken }) => {
    const chip = element("button", { type: "button", className: "chip" }, name);
    setPressed(chip, taken);
    chip.onclick = () => {
      position = `${location.lat},${location.lon}`;
      for (const other of list.children) setPressed(other, other === chip);
    };
    return chip;
  };
  field.addEventListener("input", async () => {
    const name = field.value.trim();
    position = "";
    list.replaceChildren();
    // Saving reports any failure.
    const towns = name ? await api.towns(name).catch(() => []) : [];
    if (name === field.value.trim()) list.replaceChildren(...towns.map(chipOf));
  });
  return () => position || field.value.trim();
}
