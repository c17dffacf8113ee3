// A movie or a photobook, and the reasons for its items, in the user's words.

import { capitalised, counted, formatList } from "../common/format.js";
import { formatPeriod } from "./periods.js";

/** @type {Record<string, string>} */
const GROUNDS = {
  user: "You chose it.",
  special_day: "Its day stands out.",
  shares_page: "Shares a page.",
  fair_share: "Gives everyone a fair share.",
  spread: "The best from around that day.",
};

/** @type {Record<string, string>} */
const VIRTUES = {
  favorite: "is a favourite",
  named_person: "shows someone you named",
  smile: "has a smile",
  quality: "turned out well",
  best_of_burst: "is the best shot of its burst",
  video: "is a video",
};

/** @type {Record<string, (step: string) => string>} */
const DECISIONS = {
  rated_by: (step) => `Rated by “${step}”.`,
  second_by: (step) => `Its second was chosen by “${step}”.`,
  passed: (step) => `Checked by “${step}”.`,
};

/** @param {Api.Keepsake} keepsake */
export const headingOf = ({ title, period }) => title ?? formatPeriod(period);

/** @param {Api.Keepsake} keepsake */
export function summaryOf({ kind, title, period, items }) {
  const count = counted(items.length, kind === "movie" ? "moment" : "photo");
  return title === null ? count : `${formatPeriod(period)} · ${count}`;
}

/** @param {Api.Keepsake} keepsake */
export function progressOf({ kind, state, file, error }) {
  if (state === "ready") return "Ready";
  const earlier = file ? ` You still have the earlier ${kind}.` : "";
  if (state === "pending") return `Making the ${file ? "new " : ""}${kind}…${earlier}`;
  const cause = error ? ` ${capitalised(error.message).replace(/\.?$/, ".")}` : "";
  return `The ${kind} could not be made.${cause}${earlier}`;
}

/** @param {string[]} reasons */
export function whyPicked(reasons) {
  const grounds = reasons.flatMap((reason) => GROUNDS[reason] ?? []);
  const virtues = reasons.flatMap((reason) => VIRTUES[reason] ?? []);
  const decided = reasons.map((reason) => reason.split(":")).flatMap(([how = "", step = ""]) => DECISIONS[how]?.(step) ?? []);
  return [...grounds, ...(virtues.length > 0 ? [`It ${formatList(virtues)}.`] : []), ...decided].join(" ");
}
