// The admin's view of the whole system, which refreshes by itself.

import { fromTemplate } from "../common/dom.js";
import { showAlerts } from "../common/figures.js";
import { counted, formatLocalTime } from "../common/format.js";
import { ApiError, hasStatus, messageOf, request } from "../common/http.js";
import { revisit, statusLink } from "../shell/routes.js";
import { sleep } from "../common/sleep.js";
import { costSection } from "./cost.js";
import { dependenciesSection, healthIn, outagesIn } from "./dependencies.js";
import { driftAlerts, driftSection } from "./drift.js";
import { pipelineSection } from "./pipeline.js";

/** As often as the workers write down their figures. */
const REFRESH_MS = 10_000;

/**
 * @param {Route} route
 * @param {AbortSignal} signal
 * @param {() => void} [onRecovered] called when the figures can be read again
 * @returns {Promise<View>}
 */
export async function statusView(route, signal, onRecovered) {
  const view = fromTemplate("status", { updated: HTMLElement, span: HTMLSelectElement, alerts: HTMLElement });
  const dependencies = dependenciesSection();
  const sections = [pipelineSection(), driftSection(), dependencies, costSection()];
  for (const { root } of sections) root.hidden = true;
  view.root.append(...sections.map(({ root }) => root));
  view.span.value = route.query.minutes ?? "";
  if (!view.span.value) view.span.selectedIndex = 0;

  /** @param {StatusReport} report */
  const show = (report) => {
    for (const section of sections) {
      section.show(report);
      section.root.hidden = false;
      section.root.classList.remove("stale");
    }
    showAlerts(view.alerts, alertsIn(report.status));
    view.updated.textContent = `As of ${formatLocalTime(Date.now(), "medium")}`;
  };

  /** @param {unknown} error */
  const showFailure = async (error) => {
    const health = hasStatus(error, 0) ? null : await readiness(signal);
    for (const { root } of sections) root.classList.toggle("stale", !health || root !== dependencies.root);
    if (health) {
      dependencies.showHealth(health);
      dependencies.root.hidden = false;
    }
    showAlerts(view.alerts, [...outagesIn(health ?? {}), `The figures cannot be read. ${messageOf(error)}`]);
  };

  const refresh = async () => {
    const minutes = view.span.value;
    try {
      // In this order, since asking for the status makes the API write down its latest figures.
      const status = await request("GET", "/v1/status", { query: { minutes }, signal });
      const history = await request("GET", "/v1/status/history", { signal });
      if (minutes === view.span.value) show({ status, history, minutes: Number(minutes) });
      if (view.root.isConnected) onRecovered?.();
    } catch (error) {
      if (signal.aborted) return;
      if (hasStatus(error, 401, 403)) revisit();
      else await showFailure(error);
    }
  };
  const keepFresh = async () => {
    for (await sleep(REFRESH_MS); !signal.aborted; await sleep(REFRESH_MS)) {
      if (!document.hidden) await refresh();
    }
  };
  view.span.addEventListener("change", () => {
    history.replaceState(null, "", statusLink({ minutes: view.span.value }));
    refresh();
  });
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  await refresh();
  keepFresh();
  return { title: "Status", root: view.root };
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Api.Health | null>}
 */
function readiness(signal) {
  return request("GET", "/ready", { signal })
    .catch((error) => (error instanceof ApiError && error.status === 503 ? JSON.parse(error.body) : null))
    .catch(() => null); // A proxy's 503 is no JSON.
}

/** @param {Api.SystemStatus} status */
function alertsIn(status) {
  const { queues, backlog, drift } = status;
  const unserved = queues.filter(({ now }) => now && now.backlog > 0 && now.workers === 0);
  const drifted = drift.filter((day) => driftAlerts(day).length > 0);
  return [
    ...outagesIn(healthIn(status)),
    ...unserved.map(({ name }) => `The ${name} queue has work and no worker.`),
    ...(backlog.parked > 0 ? [`${counted(backlog.parked, "medium", "media")} kept failing, and got parked.`] : []),
    ...drifted.map(({ pipeline }) => `The results of ${pipeline} have drifted.`),
  ];
}
