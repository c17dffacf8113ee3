// Correcting when and where media were taken.

import { ask } from "./dialogs.js";
import { fromTemplate } from "./dom.js";
import { countedMedia } from "./format.js";
import { offerTowns } from "./towns.js";
import { notify } from "../shell/notices.js";

/** The most that the API takes in one call. */
const BATCH = 500;

/**
 * Asks for a correction, and makes it.
 * @param {Visit["api"]} api
 * @param {string[]} ids
 * @returns {Promise<boolean>} whether any medium was corrected
 */
export async function correctMedia(api, ids) {
  const view = fromTemplate("correction", {
    form: HTMLFormElement,
    heading: HTMLElement,
    time: HTMLInputElement,
    shift: HTMLInputElement,
    place: HTMLInputElement,
    towns: HTMLElement,
    problem: HTMLElement,
    undo: HTMLButtonElement,
    cancel: HTMLButtonElement,
    save: HTMLButtonElement,
  });
  const dialog = /** @type {HTMLDialogElement} */ (view.root);
  view.heading.textContent = ids.length === 1 ? "Correct the date or place" : `Correct ${countedMedia(ids.length)}`;
  // Another try continues from here. With this id it shifts nothing twice, while a later dialog may shift again.
  let done = 0;
  const request_id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  let sending = Promise.resolve();
  const chosenTown = offerTowns(api, view.place, view.towns);

  /** @param {Correction} correction */
  const send = async (correction) => {
    view.save.disabled = view.undo.disabled = true;
    try {
      let place;
      for (; done < ids.length; done += BATCH) place = (await api.correct(ids.slice(done, done + BATCH), correction)).items[0]?.place;
      notify(correction.place && place ? `Saved as ${place.city}, ${place.country}.` : "Saved.");
      dialog.close();
    } catch (error) {
      const progress = done ? ` The first ${done} are corrected.` : "";
      view.problem.textContent = `${error instanceof Error ? error.message : error}${progress}`;
    }
    view.save.disabled = view.undo.disabled = false;
  };
  view.form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [time, place] = [view.time.value.trim() || undefined, chosenTown() || undefined];
    sending = send({ time, place, shift_hours: view.shift.valueAsNumber || undefined, request_id });
  });
  view.undo.addEventListener("click", () => (sending = send({ time: null, place: null })));
  view.cancel.addEventListener("click", () => dialog.close());
  await ask(dialog);
  await sending;
  return done > 0;
}
