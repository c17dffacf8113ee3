// The admin's view of pipelines, the rollout's stage, its tasks and its log.

import { element, replaceEntries } from "../common/dom.js";
import { card, showAlerts, table } from "../common/figures.js";
import { counted } from "../common/format.js";
import { everyItem, hasStatus, messageOf, request } from "../common/http.js";
import { changesOf } from "./changes.js";
import { differencesOf } from "./differences.js";
import { verdictOf } from "./verdict.js";
import { revisit, rolloutsLink } from "../shell/routes.js";
import { sleep } from "../common/sleep.js";

const REFRESH_MS = 5000;
/** A large comparison is asked for less often, so that an open page keeps the API busy for a tenth of the time at most. */
const PAUSE_PER_WORK = 10;
const NEWEST_SHOWN = 30;

/**
 * @param {Route} route
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
export async function rolloutsView(route, signal) {
  /** @type {(path: string, query?: Query) => Promise<any>} */
  const get = (path, query = {}) => request("GET", path, { query, signal });
  const alerts = element("ul", { className: "alerts", ariaLive: "polite" });
  const parts = { verdict: part(), pipelines: part(), changes: part(), differences: part(), tasks: part(), log: part() };
  const figures = element("div", {}, ...Object.values(parts).map(({ root }) => root));
  const title = element("div", { className: "title" }, element("h1", {}, "Rollouts"));
  const root = element("div", { className: "status rollouts" }, title, alerts, figures);

  const refresh = async () => {
    /** @type {[Api.Rollout, Api.Pipeline[], Api.Task[], Api.LogEntry[]]} */
    const [rollout, pipelines, tasks, log] = await Promise.all([
      get("/v1/rollout"),
      get("/v1/pipelines"),
      everyItem((query) => get("/v1/tasks", query)),
      everyItem((query) => get("/v1/rollout/log", query)),
    ]);
    const compared = route.query.pipeline ?? rollout.candidate?.pipeline;
    /** @type {Api.Comparison | null} */
    const report = compared ? await get(`/v1/pipelines/${encodeURIComponent(compared)}/comparison`) : null;
    await Promise.all([
      parts.verdict.show(report, () => report && section(`${report.candidate} against ${report.baseline}`, ...verdictOf(report))),
      parts.pipelines.show([rollout, pipelines], () => section("Pipelines", stageInWords(rollout), pipelineTable(pipelines, rollout))),
      parts.changes.show(
        report?.media && [report.best_shots_changed, report.best_shots, report.keepsakes],
        () => (report?.media ? section("What families would see", ...changesOf(report)) : null),
      ),
      parts.differences.show([report?.baseline, report?.candidate, report?.most_different], async () =>
        report?.most_different.length ? section("Where they differ most", ...(await differencesOf(report, get, signal))) : null,
      ),
      parts.tasks.show(tasks, () => section("Tasks", ...taskList(tasks))),
      parts.log.show(log, () => section("Log", logTable(log))),
    ]);
  };
  const keepFresh = async () => {
    let pause = REFRESH_MS;
    for (await sleep(pause); !signal.aborted; await sleep(pause)) {
      const began = performance.now();
      if (document.hidden) continue;
      const failure = await refresh().then(() => null, (error) => error);
      if (hasStatus(failure, 401, 403)) revisit();
      figures.classList.toggle("stale", failure !== null);
      showAlerts(alerts, failure ? [`This page is out of date. ${messageOf(failure)}`] : []);
      pause = failure ? REFRESH_MS : Math.max(REFRESH_MS, PAUSE_PER_WORK * (performance.now() - began));
    }
  };
  await refresh();
  keepFresh();
  return { title: "Rollouts", root };
}

/** It is drawn only when its data change, since that takes a screen reader's place. */
function part() {
  const root = element("div");
  let shown = "";
  /** @type {(data: unknown, draw: () => Node | null | Promise<Node | null>) => Promise<void>} */
  const show = async (data, draw) => {
    const text = JSON.stringify([data]);
    if (text === shown) return;
    const drawn = await draw();
    replaceEntries(root, drawn ? [drawn] : []);
    shown = text;
  };
  return { root, show };
}

/** @type {(title: string, ...children: Node[]) => HTMLElement} */
const section = (title, ...children) => element("section", { ariaLabel: title }, element("h2", {}, title), ...children);

/** @type {(columns: string[], rows: (Node | string)[][]) => HTMLElement} */
const wordedTable = (columns, rows) => card(Object.assign(table(columns, rows), { className: "worded" }));

/** @param {Api.Rollout} rollout */
function stageInWords({ stable, candidate }) {
  const share = (/** @type {number} */ fraction) => `${Number((fraction * 100).toFixed(2))}%`;
  const named = candidate?.canary_albums.length ? ` and in ${counted(candidate.canary_albums.length, "named album")}` : "";
  const rest = candidate
    ? `${candidate.pipeline} also runs, unpublished, on ${share(candidate.shadow_share)} of uploads. ` +
      `It is published in ${share(candidate.canary_share)} of albums${named}.`
    : "No other pipeline is being tried. Start one with “mekiki pipeline shadow”.";
  return element("p", {}, `New uploads get ${stable}. ${rest}`);
}

/**
 * @param {Api.Pipeline[]} pipelines
 * @param {Api.Rollout} rollout
 */
function pipelineTable(pipelines, { stable, previous, candidate }) {
  const stages = new Map([[previous, "Previous"], [candidate?.pipeline, "Candidate"], [stable, "Stable"]]);
  const rows = pipelines.map(({ name, ...steps }) => {
    const described = Object.entries(steps).flatMap(([step, settings]) => {
      if (step === "prepare" || !(settings instanceof Object)) return [];
      const files = Object.values(settings).flatMap((setting) => setting?.file ?? []);
      const decided = Object.entries(settings).flatMap(([what, by]) => (by?.length ? `${what}: ${[by].flat().join(" and ")}` : []));
      const runs = "queue" in settings ? [`queue ${settings.queue}`] : step === "decisions" && files.length === 0 ? decided : files;
      return element("div", {}, element("strong", {}, step), " ", element("span", { className: "muted" }, runs.join(", ")));
    });
    const link = name === stable ? name : element("a", { href: rolloutsLink(name), title: `Compare with ${stable}` }, name);
    return [link, stages.get(name) ?? "", element("div", {}, ...described)];
  });
  return wordedTable(["Pipeline", "Stage", "Steps and their models"], rows);
}

/** @param {Api.Task[]} tasks */
function taskList(tasks) {
  if (tasks.length === 0) return [element("p", { className: "muted" }, "No backfill or import has run.")];
  const rows = tasks.slice(-NEWEST_SHOWN).reverse().map(({ pipeline, state, total, started, in_flight, failed, skipped }) => {
    const [name, done] = [pipeline ? `Backfill to ${pipeline}` : "Import", Math.max(started - in_flight, 0)];
    const bar = element("progress", { max: total || 1, value: state === "done" ? total || 1 : done, ariaLabel: name });
    return [name, state, element("span", {}, bar, ` ${done} of ${total}`), String(failed), String(skipped)];
  });
  const note =
    "Progress and Failed count media. Skipped counts an import's unreadable lines, " +
    "or the albums that a backfill left on their face model.";
  return [element("p", { className: "muted" }, note), card(table(["Task", "State", "Progress", "Failed", "Skipped"], rows))];
}

/** @param {Api.LogEntry[]} log */
function logTable(log) {
  if (log.length === 0) return element("p", { className: "muted" }, "Nobody has changed a pipeline yet.");
  const rows = log.slice(-NEWEST_SHOWN).reverse().map(({ at, by, what }) => [new Date(at).toLocaleString(), what, by]);
  return wordedTable(["When", "What", "By"], rows);
}
