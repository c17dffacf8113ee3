// Latency, errors and backlog, and beneath them the queues and the steps.

import { albumLabel } from "../shell/albums.js";
import { rowPlot } from "../plots/bar-plots.js";
import { element, fromTemplate } from "../common/dom.js";
import { card, reading, table } from "../common/figures.js";
import { counted, formatNumber } from "../common/format.js";
import { historyPlot, timesPlot } from "../plots/history-plot.js";
import { formatAmount, plain, rate, seconds, share } from "../common/quantities.js";

/** @param {number | null | undefined} amount */
const time = (amount) => formatAmount(seconds, amount);

export function pipelineSection() {
  const view = fromTemplate("status-pipeline", {
    readings: HTMLElement,
    plots: HTMLElement,
    queues: HTMLElement,
    albums: HTMLElement,
    oldest: HTMLElement,
    waits: HTMLElement,
    batches: HTMLElement,
    steps: HTMLElement,
    stepTimes: HTMLElement,
  });

  /** @param {StatusReport} report */
  const show = (report) => {
    const { queues, steps, batch_sizes: batchSizes } = report.status;
    view.readings.replaceChildren(...readings(report.status));
    view.plots.replaceChildren(...overallPlots(report).map((plot) => card(plot)));
    view.queues.replaceChildren(queueTable(queues));
    view.albums.replaceChildren(albumTable(report.status.backlog.albums));
    view.oldest.replaceChildren(...oldestTable(report.status.backlog.oldest));
    view.waits.replaceChildren(timesPlot(report, "Wait for a worker", queues, "wait_p95"));
    view.steps.replaceChildren(stepTable(steps));
    view.stepTimes.replaceChildren(timesPlot(report, "Time in a step", steps, "step_p95"));
    const places = Object.keys(batchSizes);
    const series = [{ name: "Mean", values: Object.values(batchSizes) }];
    view.batches.replaceChildren(rowPlot({ title: "Batch size by model", quantity: plain("inputs"), places, series }));
    view.batches.hidden = places.length === 0;
  };
  return { root: view.root, show };
}

/** @param {Api.SystemStatus} status */
function readings(status) {
  const { latency, backlog } = status;
  const { analyzed = 0, rejected = 0, failed = 0 } = status.media;
  const runs = analyzed + rejected + failed;
  const priorities = Object.entries(status.latency_by_priority);
  /** @param {"p50" | "p95" | "p99"} percentile */
  const latencyAt = (percentile) => {
    const apart = priorities.map(([priority, own]) => `${priority}s ${time(own[percentile])}`);
    return reading(`Latency ${percentile}`, time(latency[percentile]), apart.join(", "));
  };
  const errors = `${formatNumber(rejected)} rejected and ${formatNumber(failed)} failed, of ${counted(runs, "run")}`;
  const waiting = Object.entries(backlog.unfinished).map(([priority, { count }]) => counted(count, priority));
  const oldest = status.oldest_unfinished_seconds;
  return [
    latencyAt("p50"),
    latencyAt("p95"),
    latencyAt("p99"),
    reading("Error rate", formatAmount(share, runs > 0 ? status.error_rate : null), errors),
    reading("Oldest unfinished", oldest === null ? "None" : time(oldest), `${waiting.join(" and ")} waiting`),
    ...(status.webhook.enabled ? [webhookReading(status.webhook)] : []),
  ];
}

/** @param {Api.SystemStatus["webhook"]} webhook */
function webhookReading({ backlog, oldest_seconds: oldest, delivered, failed }) {
  const attempts = `${formatNumber(delivered)} delivered, ${counted(failed, "failed attempt")}`;
  return reading("Webhook", backlog > 0 ? `${formatNumber(backlog)} waiting, ${time(oldest)}` : "Up to date", attempts);
}

/** @param {Api.AlbumBacklog[]} albums */
function albumTable(albums) {
  if (albums.length === 0) return element("p", { className: "muted" }, "No album has unfinished media.");
  const rows = albums.map((album) => [
    albumLabel({ ...album, id: album.album_id }) + (album.paused ? " (paused)" : ""),
    formatNumber(album.count),
    time(album.oldest_seconds),
  ]);
  return table(["Album", "Unfinished", "Oldest"], rows);
}

/** @param {Api.WaitingMedium[]} media */
function oldestTable(media) {
  const rows = media.map(({ medium_id: id, seconds: waited, steps }) => [id, time(waited), steps.join(", ")]);
  return rows.length > 0 ? [table(["Oldest media", "Waited", "For"], rows)] : [];
}

/** @param {StatusReport} report */
function overallPlots(report) {
  return [
    historyPlot(report, "From upload to result", seconds, {
      p50: ({ latency }) => latency.p50,
      p95: ({ latency }) => latency.p95,
      p99: ({ latency }) => latency.p99,
    }),
    historyPlot(report, "Throughput", rate, { Media: (point) => point.media_per_second }),
    // With no runs there is no rate, though the API says 0.
    historyPlot(report, "Error rate", share, {
      "Rejected or failed": (point) => (point.media_per_second > 0 ? point.error_rate : null),
    }),
  ];
}

/** @param {Api.SystemStatus["queues"]} queues */
function queueTable(queues) {
  const rows = queues.map(({ name, now, wait }) => [
    name,
    now ? formatNumber(now.backlog) : "–",
    time(now?.backlog ? now.oldest_seconds : null),
    now ? formatNumber(now.workers) : "–",
    time(wait.p95),
  ]);
  return table(["Queue", "Backlog", "Oldest", "Workers", "Wait p95"], rows);
}

/** @param {Api.SystemStatus["steps"]} steps */
function stepTable(steps) {
  if (steps.length === 0) return element("p", { className: "muted" }, "No step has run in this time.");
  const rows = steps.map((step) => [
    step.name,
    formatAmount(rate, step.per_second),
    element("span", { className: step.errors > 0 ? "problem" : "" }, formatNumber(step.errors)),
    time(step.time.p50),
    time(step.time.p95),
  ]);
  return table(["Step", "Throughput", "Errors", "p50", "p95"], rows);
}
