// Dates, durations and counts in words.

import { locale, say } from "./words.js";

/**
 * A capture time is a wall clock, so it is read and written in UTC to keep the browser's zone out.
 * @param {Intl.DateTimeFormatOptions} options
 */
function wallClock(options) {
  /** @type {Record<string, Intl.DateTimeFormat>} */
  const formats = {};
  return (/** @type {string} */ local) => {
    const format = (formats[locale()] ??= new Intl.DateTimeFormat(locale(), { ...options, timeZone: "UTC" }));
    return format.format(new Date(local.includes("T") ? `${local}Z` : local));
  };
}

export const formatYear = wallClock({ year: "numeric" });
export const formatMonth = wallClock({ year: "numeric", month: "long" });
export const formatMonthName = wallClock({ month: "long" });
export const formatShortDay = wallClock({ day: "numeric", month: "short" });
export const formatDay = wallClock({ dateStyle: "long" });
export const formatFullDay = wallClock({ dateStyle: "full" });
export const formatTime = wallClock({ timeStyle: "medium" });

/**
 * No closer than it is known.
 * @param {Api.Captured} captured
 */
export function formatTaken({ local, precision }, day = formatDay) {
  if (precision === "year") return formatYear(local);
  return precision === "month" ? formatMonth(local) : day(local);
}

/** @type {(instant: number, timeStyle?: "short" | "medium") => string} */
export const formatLocalTime = (instant, timeStyle = "short") =>
  new Date(instant).toLocaleTimeString(locale(), { timeStyle });

/**
 * Three digits, and more only before the point.
 * @param {number} number
 */
export function formatNumber(number) {
  return number.toLocaleString(locale(), number < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

/** @param {number} amount in whichever currency the prices are */
export function formatMoney(amount) {
  if (amount > 0 && amount < 0.005) return "<0.01";
  return amount.toLocaleString(locale(), { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

/** @param {number} seconds */
export function formatClock(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = (/** @type {number} */ number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(whole % 60)}`;
}

/**
 * For the admin's screens, which are in English.
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString(locale())} ${count === 1 ? one : many}`;
}

/** @param {number} count */
export const countedMedia = (count) => say("media-count", { count });

/**
 * As many as their page shows, which leaves hidden media out.
 * @param {Api.Person} person
 */
export const mediaOf = (person) => countedMedia(person.media_count - person.hidden_count);

/** @param {number} months */
export function formatAge(months) {
  if (months < 24) return say("age-months", { months });
  const [years, rest] = [Math.floor(months / 12), months % 12];
  return say("age-years", { years, months: years < 6 ? rest : 0 });
}

/** @param {string[]} items */
export const formatList = (items) => new Intl.ListFormat(locale()).format(items);

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {Api.Cause} cause why a file or a render failed */
export const formatCause = ({ code, message }) => say("cause", { code, message: capitalised(message) });

/** @param {string} label of a scene or a subject */
export const formatLabel = (label) => say("label", { key: label.replaceAll(" ", "-"), label: capitalised(label) });

/** @param {{name?: string | null} | undefined} person */
export const nameOf = (person) => person?.name ?? say("unnamed");

/** @param {string} name as it is compared with another */
export const plainName = (name) => name.normalize("NFKC").trim().toLowerCase();

/** @param {Medium} medium */
export function describe({ kind, captured, file }) {
  return captured ? say("picture", { kind: kind ?? "", taken: formatTaken(captured), file }) : file;
}
