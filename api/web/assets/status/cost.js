// What a million media and a month cost, and the prices behind that.

import { rowPlot } from "../plots/bar-plots.js";
import { element, fromTemplate } from "../common/dom.js";
import { reading, table } from "../common/figures.js";
import { counted, formatMoney } from "../common/format.js";
import { plain } from "../common/quantities.js";

/** @type {Record<string, string>} */
const PRICES = {
  cpu_worker_hour: "A CPU worker, an hour",
  gpu_worker_hour: "A GPU worker, an hour",
  objects_gb_month: "A GB of objects, a month",
  postgres_gb_month: "A GB in Postgres, a month",
  million_actions: "A million Temporal actions",
};
const PARTS = /** @type {const} */ ([
  ["workers", "Workers"],
  ["storage", "Storage"],
  ["temporal", "Temporal"],
]);

export function costSection() {
  const view = fromTemplate("status-cost", {
    readings: HTMLElement,
    lines: HTMLElement,
    plots: HTMLElement,
    prices: HTMLElement,
  });

  /** @param {StatusReport} report */
  const show = ({ status: { cost } }) => {
    const perMillion = typeof cost.per_million === "number" ? formatMoney(cost.per_million) : "–";
    view.readings.replaceChildren(
      reading("Per million media", perMillion, "to analyse them and store them for a month"),
      reading("Per month", formatMoney(cost.per_month), `at the recent pace, from ${counted(cost.media, "upload")}`),
    );
    const groups = [...new Set(cost.lines.map(({ pipeline }) => pipeline))].map((pipeline) => ({
      name: pipeline || "Shared by all pipelines",
      lines: cost.lines.filter((line) => line.pipeline === pipeline).sort((a, b) => b.per_million - a.per_million),
    }));
    view.lines.replaceChildren(...groups.map(({ name, lines }) => lineTable(name, lines)));
    const costly = groups.filter(({ lines }) => lines.some((line) => line.per_million > 0));
    view.plots.replaceChildren(...costly.map(({ name, lines }) => stepPlot(name, lines)));
    if (costly.length === 0) view.plots.append(element("p", { className: "muted" }, "Nothing has been analysed yet."));
    const prices = Object.entries(cost.prices).map(([name, price]) => [PRICES[name] ?? name, String(price)]);
    view.prices.replaceChildren(table(["For", "Price"], prices));
  };
  return { root: view.root, show };
}

/**
 * @param {string} name
 * @param {Api.CostLine[]} lines
 */
function lineTable(name, lines) {
  const columns = /** @type {const} */ (["part_of_million", "per_million", "per_month"]);
  const total = (/** @type {(typeof columns)[number]} */ column) =>
    element("strong", {}, formatMoney(lines.reduce((sum, line) => sum + line[column], 0)));
  const rows = lines.map((line) => [line.step, ...columns.map((column) => formatMoney(line[column]))]);
  const totals = [element("strong", {}, "Total"), ...columns.map(total)];
  const made = table(["Step", "Per million media", "Per million runs", "Per month"], [...rows, totals]);
  made.createCaption().textContent = name;
  return made;
}

/**
 * @param {string} title
 * @param {Api.CostLine[]} lines
 */
function stepPlot(title, lines) {
  const series = PARTS.map(([part, name]) => ({ name, values: lines.map((line) => line[part]) }));
  const places = lines.map(({ step }) => step);
  return rowPlot({ title, quantity: plain("per million runs"), places, series }, { stacked: true });
}
