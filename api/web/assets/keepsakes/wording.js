// A movie or a photobook, and the reasons for its items, in the user's words.

import { formatCause, formatList } from "../common/format.js";
import { formatPeriod } from "./periods.js";
import { say } from "../common/words.js";

const GROUNDS = ["user", "special_day", "shares_page", "fair_share", "spread"];
const VIRTUES = ["favorite", "named_person", "smile", "quality", "best_of_burst", "video"];
const DECISIONS = ["rated_by", "second_by", "passed"];

/** @param {Api.Keepsake} keepsake */
export const headingOf = ({ title, period }) => title ?? formatPeriod(period);

/** @param {Api.Keepsake} keepsake */
export function summaryOf({ kind, title, period, items }) {
  const count = kind === "movie" ? say("moments", { count: items.length }) : say("photo-count", { count: items.length });
  return title === null ? count : `${formatPeriod(period)} · ${count}`;
}

/** @param {Api.Keepsake} keepsake */
export function progressOf({ kind, state, file, error }) {
  if (state === "ready") return say("keepsake-state", { state });
  const values = { kind: say("keepsake-kind", { kind }), again: Boolean(file) };
  const cause = error && formatCause(error).replace(/(?<![.。）])$/, ".");
  const now = state === "pending" ? [say("making", values)] : [say("making-failed", values), cause];
  return [...now, file && say("earlier-file", values)].filter(Boolean).join(" ");
}

/** @param {string[]} reasons */
export function whyPicked(reasons) {
  const grounds = reasons.filter((key) => GROUNDS.includes(key)).map((key) => say("ground", { key }));
  const virtues = reasons.filter((key) => VIRTUES.includes(key)).map((key) => say("virtue", { key }));
  const steps = reasons.map((reason) => reason.split(":")).filter(([how = ""]) => DECISIONS.includes(how));
  const decided = steps.map(([how = "", step = ""]) => say("decided", { how, step }));
  return [...grounds, ...(virtues.length > 0 ? [say("virtues", { virtues: formatList(virtues) })] : []), ...decided].join(" ");
}
