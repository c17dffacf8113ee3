// Correcting when and where media were taken.

import { inBatches } from "./batches.js";
import { ask, confirmed } from "./dialogs.js";
import { element, fromTemplate, today } from "./dom.js";
import { countedMedia, describe, formatTaken } from "./format.js";
import { hasStatus, messageOf } from "./http.js";
import { acting, notify } from "../shell/notices.js";
import { otherShots } from "./stacks.js";
import { offerTowns } from "./towns.js";
import { say } from "./words.js";

const PICTURES_SHOWN = 12;
/** How much of `2024-05-03T14:52:07` each precision knows. */
const KNOWN_LENGTH = { year: 4, month: 7, day: 10, second: 19, hours: 19, guess: 19 };

/**
 * Asks for a correction, and makes it.
 * @param {Visit["api"]} api
 * @param {Medium[]} chosen
 * @param {() => void} onChanged also after an undo
 */
export async function correctMedia(api, chosen, onChanged) {
  const others = (await Promise.all([false, true].map((hidden) => otherShots(api, chosen, hidden)))).flat();
  const view = fromTemplate("correction", {
    form: HTMLFormElement,
    heading: HTMLElement,
    pictures: HTMLElement,
    now: HTMLElement,
    stack: HTMLElement,
    withStack: HTMLInputElement,
    stackWords: HTMLElement,
    stackHelp: HTMLElement,
    time: HTMLInputElement,
    calendar: HTMLInputElement,
    shift: HTMLInputElement,
    place: HTMLInputElement,
    towns: HTMLElement,
    problem: HTMLElement,
    reset: HTMLButtonElement,
    cancel: HTMLButtonElement,
  });
  const dialog = /** @type {HTMLDialogElement} */ (view.root);
  const touched = () => (view.withStack.checked ? [...chosen, ...others] : chosen);
  const showTouched = () => {
    const media = touched();
    view.heading.textContent = media.length === 1 ? say("correct-one") : say("correct-many", { media: countedMedia(media.length) });
    const shown = media.filter((medium) => !medium.hidden || !others.includes(medium)).slice(0, PICTURES_SHOWN);
    const pictures = shown.map((medium) => element("img", { src: api.fileUrl(medium.id, "thumbnail"), alt: describe(medium) }));
    view.pictures.replaceChildren(...pictures);
    view.now.textContent = say("now", { facts: presentFacts(media) });
  };
  showTouched();
  view.withStack.onchange = showTouched;
  view.stack.hidden = others.length === 0;
  view.stackWords.textContent = say("with-other-shots", { count: others.length });
  view.stackHelp.hidden = !chosen.some(({ burst }) => burst);

  const presentTime = (view.time.value = sharedTime(touched()));
  view.calendar.max = today();
  view.calendar.value = presentTime.slice(0, 10);
  view.calendar.onclick = () => view.calendar.showPicker();
  view.calendar.onchange = () => {
    const [clock = ""] = /\d+:.*/.exec(view.time.value.normalize("NFKC")) ?? [];
    if (view.calendar.value) view.time.value = `${view.calendar.value} ${clock}`.trim();
  };
  const chosenTown = offerTowns(api, view.place, view.towns);

  // With one id for the dialog, another try shifts nothing twice.
  const action = api.asAction();
  let isChanged = false;
  let sending = Promise.resolve();
  /** @param {Correction} correction */
  const send = async (correction) => {
    /** @type {Medium["place"]} */
    let place;
    try {
      await inBatches(api, touched(), async (ids) => {
        place = (await action.correct(ids, correction)).items[0]?.place;
        isChanged = true;
      });
      const words = correction.place && place ? say("saved-as", { city: place.city, country: place.country }) : say("saved");
      notify(words, { undo: () => action.undo().then(onChanged) });
      dialog.close();
    } catch (error) {
      const problem = hasStatus(error, 400) ? say("correction-refused", { why: messageOf(error) }) : messageOf(error);
      view.problem.textContent = `${problem} ${isChanged ? say("partly-corrected") : ""}`;
    }
  };
  const save = async () => {
    const typed = view.time.value.trim();
    const [time, place] = [typed === presentTime ? "" : typed, chosenTown()];
    const correction = { ...(time && { time }), ...(place && { place }), shift_hours: view.shift.valueAsNumber || undefined };
    if (time || place || correction.shift_hours) await (sending = send({ ...correction, request_id: action.action }));
    else if (typed && isGuess(touched())) await (sending = send({ time: typed }));
    else dialog.close();
  };
  // The calendar only fills the field, and a wrong present date in it must not keep the form from being sent.
  view.form.noValidate = true;
  view.form.addEventListener("submit", acting(save));
  view.reset.onclick = acting(async () => {
    const question = say("reset-question", { media: countedMedia(touched().length) });
    const sure = await confirmed({ question, consequence: say("reset-consequence"), answer: say("reset-answer") });
    if (sure) await (sending = send({ time: null, place: null }));
  });
  view.cancel.onclick = () => dialog.close();
  await ask(dialog);
  await sending;
  if (isChanged) onChanged();
}

/**
 * Saving such a time unchanged confirms it.
 * @param {Medium[]} media
 */
const isGuess = (media) => media.length === 1 && ["guess", "hours"].includes(media[0]?.captured?.precision ?? "");

/**
 * Their span of dates, and their town if they share one.
 * @param {Medium[]} media
 */
function presentFacts(media) {
  const times = media.flatMap(({ captured }) => captured ?? []).sort((a, b) => a.local.localeCompare(b.local));
  const ends = new Set([...times.slice(0, 1), ...times.slice(-1)].map((captured) => formatTaken(captured)));
  const towns = new Set(media.map(({ place }) => place?.town));
  return [[...ends].join(" – "), towns.size === 1 && [...towns][0]].filter(Boolean).join(" · ");
}

/**
 * One medium's time, or the day of several. Several are never given one clock time by a slip.
 * @param {Medium[]} media
 */
function sharedTime(media) {
  const longest = media.length === 1 ? Infinity : KNOWN_LENGTH.day;
  const known = media.map(({ captured }) => captured?.local.slice(0, Math.min(KNOWN_LENGTH[captured.precision], longest)));
  return new Set(known).size === 1 ? (known[0] ?? "").replace("T", " ") : "";
}
