// Plots of the system's history over the time span that the user chose.

import { formatLocalTime } from "../common/format.js";
import { linePlot } from "./line-plot.js";
import { seconds } from "../common/quantities.js";

const MINUTE_MS = 60_000;
const POINT_MINUTES = 5;
const LABELS = 4;

/** @typedef {Record<string, (point: Api.Point) => number | null | undefined>} Readers by the series' name */

/**
 * @param {StatusReport} report
 * @param {string} title
 * @param {Quantity} quantity
 * @param {Readers} readers
 */
export function historyPlot({ history, minutes }, title, quantity, readers, { logarithmic = false } = {}) {
  const step = POINT_MINUTES * MINUTE_MS;
  const points = new Map(history.points.map((point) => [Date.parse(point.at), point]));
  // The browser's clock may be behind the server's.
  const last = Math.max(Math.floor(Date.now() / step) * step, ...points.keys());
  const first = last - minutes * MINUTE_MS;
  const times = Array.from({ length: minutes / POINT_MINUTES + 1 }, (_, place) => first + place * step);
  const series = Object.entries(readers).map(([name, read]) => {
    const values = times.map((time) => points.get(time)).map((point) => (point && read(point)) ?? null);
    return { name, values };
  });
  const isRoundTime = (/** @type {number} */ place) => {
    const time = new Date(times[place] ?? 0);
    return (time.getHours() * 60 + time.getMinutes()) % (minutes / LABELS) === 0;
  };
  const places = times.map((time) => formatLocalTime(time));
  return linePlot({ title, quantity, places, series, logarithmic }, isRoundTime);
}

/**
 * A line for each queue or step. On an even scale, one render would flatten all the others.
 * @param {StatusReport} report
 * @param {string} title
 * @param {{name: string}[]} named
 * @param {"wait_p95" | "step_p95"} figure
 */
export function timesPlot(report, title, named, figure) {
  /** @type {Readers} */
  const readers = Object.fromEntries(named.map(({ name }) => [name, (point) => point[figure][name]]));
  return historyPlot(report, `${title}, p95 (log scale)`, seconds, readers, { logarithmic: true });
}
