// Postgres, Temporal and the object store: the single points of failure.

import { element, fromTemplate } from "../common/dom.js";
import { card, reading } from "../common/figures.js";
import { capitalised, counted, formatNumber } from "../common/format.js";
import { historyPlot } from "../plots/history-plot.js";
import { bytes, formatAmount, seconds } from "../common/quantities.js";

/** @param {string} name */
const titleOf = (name) => (name === "objects" ? "The object store" : capitalised(name));

/** @type {(status: Api.SystemStatus) => Partial<Api.Health>} */
export const healthIn = ({ dependencies }) => Object.fromEntries(dependencies.map(({ name, state }) => [name, state]));

/** @param {Partial<Api.Health>} health */
export function outagesIn(health) {
  return Object.entries(health).flatMap(([name, state]) => (state === "down" ? `${titleOf(name)} is down.` : []));
}

export function dependenciesSection() {
  const view = fromTemplate("status-dependencies", { cards: HTMLElement });

  /** @param {StatusReport} report */
  const show = (report) => {
    const cards = report.status.dependencies.map(({ name, state, errors, time }) => {
      const readings = [
        reading("Latency p50", formatAmount(seconds, time.p50)),
        reading("Latency p95", formatAmount(seconds, time.p95)),
        reading("Errors", formatNumber(errors), `${counted(time.count, "call")} timed`),
        ...(name === "postgres" ? databaseReadings(report.status.postgres) : []),
      ];
      const plot = historyPlot(report, "Latency", seconds, { p95: (point) => point.call_p95[name] });
      return card(heading(name, state), plot, element("dl", { className: "readings" }, ...readings));
    });
    view.cards.replaceChildren(...cards);
  };

  /** @param {Partial<Api.Health>} health all that is known while there is no status */
  const showHealth = (health) => {
    view.cards.replaceChildren(...Object.entries(health).map(([name, state]) => card(heading(name, state))));
  };
  return { root: view.root, show, showHealth };
}

/**
 * @param {string} name
 * @param {string} state
 */
function heading(name, state) {
  const light = element("span", { className: "state" }, capitalised(state));
  light.dataset.state = state;
  return element("div", { className: "row" }, element("h3", {}, titleOf(name)), light);
}

/** @param {Api.SystemStatus["postgres"]} database */
function databaseReadings(database) {
  return [
    reading("Connections", `${formatNumber(database.connections)} of ${formatNumber(database.max_connections)}`),
    reading("Size", formatAmount(bytes, database.size_bytes)),
    reading("mekiki’s tables", formatAmount(bytes, database.table_bytes)),
  ];
}
