// Periods, which the API writes as 2024-04-06, 2024-04, 2024-Q2, 2024 and 2020..2022.

import { element } from "../common/dom.js";
import { formatDay, formatMonth, formatMonthName, formatYear } from "../common/format.js";
import { say } from "../common/words.js";

/** @param {string} month */
const quarterOf = (month) => `Q${Math.ceil(Number(month.slice(5)) / 3)}`;

/**
 * @param {string} period
 * @returns {[first: string, last: string]}
 */
function monthsOf(period) {
  const [start = "", end] = period.split("..");
  if (end) return [monthsOf(start)[0], monthsOf(end)[1]];
  const [year, part] = period.split("-");
  const month = (/** @type {number} */ number) => `${year}-${String(number).padStart(2, "0")}`;
  if (!part) return [month(1), month(12)];
  if (!part.startsWith("Q")) return [period.slice(0, 7), period.slice(0, 7)];
  const last = Number(part.slice(1)) * 3;
  return [month(last - 2), month(last)];
}

/**
 * @param {string} period
 * @returns {string}
 */
export function formatPeriod(period) {
  if (period.includes("..")) return period.split("..").map(formatPeriod).join(" – ");
  if (period.split("-").length === 3) return formatDay(period);
  if (!period.includes("-")) return formatYear(period);
  const [first, last] = monthsOf(period);
  if (first === last) return formatMonth(last);
  return say("months", { year: formatYear(last), first: formatMonthName(first), last: formatMonthName(last) });
}

/**
 * Of two that end together, the longer comes first.
 * @param {string} one
 * @param {string} other
 */
export function newestFirst(one, other) {
  const [[oneFirst, oneLast], [otherFirst, otherLast]] = [monthsOf(one), monthsOf(other)];
  return otherLast.localeCompare(oneLast) || oneFirst.localeCompare(otherFirst);
}

/**
 * The periods that have media, for a menu.
 * @param {Api.Facet[]} facets
 */
export function periodChoices(facets) {
  const months = facets.map(({ value }) => value).sort(newestFirst);
  return [...new Set(months.map((month) => month.slice(0, 4)))].map((year) => {
    const own = months.filter((month) => month.startsWith(year));
    return element(
      "optgroup",
      { label: year },
      new Option(say("all-of", { year }), year),
      ...own.map((month) => new Option(formatMonth(month), month)),
      ...[...new Set(own.map(quarterOf))].map((quarter) => new Option(say("quarter", { quarter, year }), `${year}-${quarter}`)),
    );
  });
}
