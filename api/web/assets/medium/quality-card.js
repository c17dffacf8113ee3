// How good a shot is, beside the others of its burst.

import { element, fromTemplate, percent } from "../common/dom.js";
import { acting } from "../shell/notices.js";
import { mediumLink } from "../shell/routes.js";
import { REASONS, rivalOf, verdict } from "./verdict.js";
import { say } from "../common/words.js";

/**
 * @param {Showing} showing
 * @param {Medium[]} shots the burst's, newest first
 */
export function qualityCard({ visit: { api, route }, medium, update }, shots) {
  const { burst } = medium;
  const view = fromTemplate("quality", {
    heading: HTMLElement,
    verdict: HTMLElement,
    shots: HTMLElement,
    columns: HTMLElement,
    rival: HTMLElement,
    reasons: HTMLElement,
    pin: HTMLButtonElement,
    pinLabel: HTMLElement,
  });
  const rival = rivalOf(medium, shots);
  const compared = rival ? [medium, rival] : [medium];
  for (const key of /** @type {const} */ ([...REASONS, "score"])) {
    const values = compared.map((shot) => shot.quality?.[key] ?? null);
    if (values.every((value) => value === null)) continue;
    view.reasons.append(element("tr", {}, element("th", { scope: "row" }, say("reason", { key })), ...values.map(scoreCell)));
  }
  if (!burst || !rival) {
    for (const part of [view.verdict, view.shots, view.columns, view.pin]) part.remove();
    return view.root;
  }

  // Hidden shots are not among those that are shown.
  const size = burst.size - burst.hidden + Number(medium.hidden);
  view.heading.textContent = say("one-of-shots", { best: burst.best, size });
  view.verdict.textContent = verdict(medium, rival);
  view.rival.textContent = rival.burst?.best ? say("best-shot") : say("runner-up");
  view.shots.append(...shots.map((shot) => shotLink(api, shot, shot.id === medium.id, route.query)).reverse());
  const pinned = burst.best && burst.pinned;
  view.pinLabel.textContent = pinned ? say("unpin") : say("pin");
  view.pin.onclick = acting(async () => update(await api.mark(medium.id, { pinned: !pinned })));
  return view.root;
}

/** @param {number | null} value */
function scoreCell(value) {
  if (value === null) return element("td", { className: "muted" }, say("not-seen"));
  const { root, bar, number } = fromTemplate("score", { bar: HTMLElement, number: HTMLElement });
  bar.style.width = percent(value);
  number.textContent = String(Math.round(value * 100));
  return element("td", {}, root);
}

/**
 * @param {Visit["api"]} api
 * @param {Medium} shot
 * @param {boolean} isCurrent
 * @param {Query} query of the address
 */
function shotLink(api, shot, isCurrent, { from }) {
  const view = fromTemplate("shot", { link: HTMLAnchorElement, picture: HTMLImageElement, best: HTMLElement });
  view.link.href = mediumLink(api.albumId, shot.id, from ? { from } : {});
  view.link.setAttribute("aria-current", String(isCurrent));
  view.picture.src = api.fileUrl(shot.id, "thumbnail");
  view.picture.alt = shot.file;
  view.best.hidden = !shot.burst?.best;
  return view.root;
}
