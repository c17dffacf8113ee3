// A comparison's verdict, with every figure that it rests on.

import { element } from "../common/dom.js";
import { card, table } from "../common/figures.js";
import { counted } from "../common/format.js";

const VERDICTS = { pass: "Pass", fail: "Fail", undecided: "Undecided" };
const BASES = {
  agreement: "Held against the other pipeline.",
  truth: "Held against what must be true, or what users said.",
  labels: "Held against your labelled media.",
};

/** @type {(text: string) => HTMLElement} */
const note = (text) => element("p", { className: "muted" }, text);
/** @type {(text: string) => string} */
const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/,$/, "")}.`;

/** @param {Api.Comparison} report */
export function verdictOf(report) {
  const { verdict, reasons, media, pending, errors } = report;
  const failures = Object.entries(errors).map(([code, count]) => ` It failed on ${count} with ${code}.`);
  const waiting = pending > 0 ? ` ${pending} more are waiting.` : "";
  return [
    element("h3", { className: verdict }, `Verdict: ${VERDICTS[verdict]}`),
    element("ul", { className: "reasons" }, ...reasons.map((reason) => element("li", {}, sentence(reason)))),
    note(`Both pipelines have analysed ${counted(media, "medium", "media")}.${waiting}${failures.join("")}`),
    ...checkTable(report),
    ...(media > 0 ? stepTable(report) : []),
  ];
}

/** @param {Api.Comparison} report */
function checkTable({ baseline, candidate, checks }) {
  if (checks.length === 0) return [];
  const rows = checks.map((check) => {
    const meaning = element("small", {}, `${sentence(check.meaning)} ${BASES[check.basis]}`);
    const [low, high] = check.interval;
    const result = check.basis !== "agreement" && low > check.baseline ? "Better" : VERDICTS[check.verdict];
    return [
      element("span", {}, `${check.topic}: ${check.name}`, meaning),
      element("span", { className: check.verdict }, result),
      check.baseline.toFixed(2),
      check.candidate.toFixed(2),
      `${low.toFixed(2)} to ${high.toFixed(2)}`,
      check.least.toFixed(2),
      String(check.cases),
    ];
  });
  return [
    note(
      `Each figure is best at 1. With other media of the same kind, that of ${candidate} would lie in the interval 99 times in 100. ` +
        "It passes if it reaches what it needs, and fails if the whole interval is lower. Media counts those that it rests on.",
    ),
    card(table(["Figure", "Result", baseline, candidate, "Interval", "Needs", "Media"], rows)),
  ];
}

/** @param {Api.Comparison} report */
function stepTable({ baseline, candidate, steps }) {
  const time = (/** @type {number | null} */ ms = null) => (ms === null ? "–" : `${ms.toFixed(0)} ms`);
  const rows = Object.entries(steps).map(([name, step]) => [
    name,
    time(step.baseline_ms),
    time(step.candidate_ms),
    typeof step.difference === "number" ? `${(step.difference * 100).toFixed(0)}%` : "–",
  ]);
  return [
    note("A step's mean time on a worker for one medium, and the share of its results that changed. A change is not always a fault."),
    card(table(["Step", baseline, candidate, "Changed"], rows)),
  ];
}
