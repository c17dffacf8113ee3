// How one day's results of a pipeline differ from those of the days before.

import { columnPlot, rowPlot } from "../plots/bar-plots.js";
import { element, fromTemplate } from "../common/dom.js";
import { card, showAlerts } from "../common/figures.js";
import { capitalised, counted, formatDay, formatShortDay } from "../common/format.js";
import { linePlot } from "../plots/line-plot.js";
import { formatAmount, share } from "../common/quantities.js";

const DAY_MS = 86_400_000;
const [FEWEST_DAYS, DAY_LABELS] = [7, 4];
const MOST_SCENES = 6;

/** @param {string} text */
const inWords = (text) => capitalised(text.replace(/^\w+/, (name) => name.replaceAll("_", " ")));

/** @param {Api.Drift} drift */
export function driftAlerts({ pipeline, day, shifts }) {
  return shifts.flatMap(({ alert }) => (alert ? `${inWords(alert)} (${pipeline}, ${formatShortDay(day)}).` : []));
}

export function driftSection() {
  const view = fromTemplate("status-drift", {
    pipeline: HTMLSelectElement,
    day: HTMLSelectElement,
    alerts: HTMLElement,
    summary: HTMLElement,
    measures: HTMLElement,
  });
  /** Until the user chooses, the section shows what the alerts are about. */
  let chosen = { pipeline: "", day: "" };
  /** @type {StatusReport} */
  let latest;

  /** @param {StatusReport} report */
  const show = (report) => {
    latest = report;
    const [current, all] = [report.status.drift, report.history.drift];
    showAlerts(view.alerts, current.flatMap(driftAlerts));

    const foremost = current.find((drift) => driftAlerts(drift).length > 0) ?? current[0] ?? all.at(-1);
    const pipeline = (all.find((drift) => drift.pipeline === chosen.pipeline) ?? foremost)?.pipeline;
    const days = all.filter((drift) => drift.pipeline === pipeline);
    const on = (/** @type {string | undefined} */ day) => days.find((drift) => drift.day === day);
    const shown = on(chosen.day) ?? on(current.find((drift) => drift.pipeline === pipeline)?.day) ?? days.at(-1);
    offer(view.pipeline, [...new Set(all.map((drift) => drift.pipeline))].map((name) => new Option(name)), pipeline);
    offer(view.day, days.toReversed().map(dayChoice), shown?.day);
    view.summary.textContent = shown ? summaryOf(shown) : "No photo has been analysed in the last 30 days.";
    const shifts = shown?.shifts.toSorted((a, b) => Number(!a.alert) - Number(!b.alert)) ?? [];
    view.measures.replaceChildren(...(shown ? shifts.map((shift) => measureCard(shift, shown.day, days)) : []));
  };
  for (const menu of [view.pipeline, view.day]) {
    menu.addEventListener("change", () => {
      chosen = { pipeline: view.pipeline.value, day: menu === view.day ? menu.value : "" };
      show(latest);
    });
  }
  return { root: view.root, show };
}

/**
 * Leaves the same choices in place, since new ones would close a menu that is open.
 * @param {HTMLSelectElement} menu
 * @param {HTMLOptionElement[]} choices
 */
function offer(menu, choices, value = "") {
  if (menu.textContent !== choices.map(({ textContent }) => textContent).join("")) menu.replaceChildren(...choices);
  if (menu.value !== value) menu.value = value;
  menu.hidden = choices.length === 0;
}

/** @param {Api.Drift} drift */
function dayChoice(drift) {
  const alerts = driftAlerts(drift).length;
  return new Option(formatShortDay(drift.day) + (alerts > 0 ? ` · ${counted(alerts, "alert")}` : ""), drift.day);
}

/** @param {Api.Drift} drift */
function summaryOf({ day, photos, reference_photos: before, shifts }) {
  const own = `${counted(photos, "photo")} on ${formatDay(day)} (UTC)`;
  const sides = `${own}, against ${counted(before, "photo")} in the 14 days before.`;
  return shifts.length === 0
    ? `${sides} That is too few to judge: each side needs 30.`
    : `${sides} The distance is the share of the day’s values that would have to move to match.`;
}

/**
 * @param {Api.Shift} shift
 * @param {string} day
 * @param {Api.Drift[]} days
 */
function measureCard(shift, day, days) {
  const [distance, threshold] = [shift.distance, shift.threshold].map((value) => formatAmount(share, value));
  const verdict = element("span", { className: "state" }, shift.alert ? "Moved" : "Steady");
  verdict.dataset.state = shift.alert ? "moved" : "steady";
  return card(
    element("div", { className: "row" }, element("h3", {}, inWords(shift.measure)), verdict),
    element("p", { className: "muted" }, `Distance ${distance}, threshold ${threshold}`),
    distributionPlot(shift, day),
    distancePlot(shift.measure, days),
  );
}

/**
 * @param {Api.Shift} shift
 * @param {string} day
 */
function distributionPlot({ buckets }, day) {
  const byName = !(buckets.at(-1)?.label === "more" && buckets[0]?.label.startsWith("≤"));
  const shown = byName ? commonest(buckets) : buckets;
  return (byName ? rowPlot : columnPlot)({
    title: "Distribution",
    quantity: share,
    places: shown.map(({ label }) => label),
    series: [
      { name: formatShortDay(day), values: shown.map((bucket) => bucket.share) },
      { name: "The 14 days before", values: shown.map((bucket) => bucket.reference_share), reference: true },
    ],
  });
}

/** @param {Api.Shift["buckets"]} buckets */
function commonest(buckets) {
  const sorted = buckets.toSorted((a, b) => b.share + b.reference_share - (a.share + a.reference_share));
  const rest = sorted.splice(MOST_SCENES);
  const total = (/** @type {"share" | "reference_share"} */ side) => rest.reduce((sum, one) => sum + one[side], 0);
  const others = { label: "all others", share: total("share"), reference_share: total("reference_share") };
  return rest.length > 0 ? [...sorted, others] : sorted;
}

/**
 * @param {string} measure
 * @param {Api.Drift[]} days oldest first
 */
function distancePlot(measure, days) {
  const times = days.map(({ day }) => Date.parse(day));
  const last = Math.max(...times);
  const length = Math.max((last - Math.min(...times)) / DAY_MS + 1, FEWEST_DAYS);
  const first = last - (length - 1) * DAY_MS;
  const dates = Array.from({ length }, (_, place) => new Date(first + place * DAY_MS).toISOString().slice(0, 10));
  const byDay = new Map(days.map((drift) => [drift.day, drift.shifts.find((shift) => shift.measure === measure)]));
  const shifts = dates.map((date) => byDay.get(date));
  const series = [
    { name: "Distance", values: shifts.map((shift) => shift?.distance ?? null) },
    { name: "Threshold", values: shifts.map((shift) => shift?.threshold ?? null), reference: true },
  ];
  const isLabelled = (/** @type {number} */ place) => (length - 1 - place) % Math.ceil(length / DAY_LABELS) === 0;
  return linePlot({ title: "Distance by day", quantity: share, places: dates.map(formatShortDay), series }, isLabelled);
}
