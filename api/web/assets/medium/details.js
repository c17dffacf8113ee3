// A medium's metadata and labels.

import { element, fromTemplate } from "../common/dom.js";
import { capitalised, formatClock, formatDay, formatLabel, formatList, formatTaken, formatTime } from "../common/format.js";
import { outputOf } from "./outputs.js";
import { photosLink } from "../shell/routes.js";
import { say } from "../common/words.js";

/**
 * @param {Visit} visit
 * @param {Medium} medium
 */
export function details({ album, session }, medium) {
  const { captured, location: place, width, height, duration = null } = medium;
  const view = fromTemplate("details", { labels: HTMLElement, facts: HTMLElement, workflow: HTMLAnchorElement });
  /** @type {[string, Node | string | false | null | undefined][]} */
  const facts = [
    [say("taken"), captured && timeTaken(captured)],
    [say("dated-by"), captured && say("date-source", { source: captured.source })],
    [say("town"), medium.place && placeLink(album.id, medium.place)],
    [say("place"), place && mapLink(place)],
    [say("damage"), medium.damaged && say("damage-note")],
    [say("missing"), medium.missing && say("missing-note")],
    [say("kept-out"), medium.decisions && whyKeptOut(medium.decisions)],
    [say("camera"), medium.camera],
    [say("size"), width !== null && `${width} × ${height}`],
    [say("length"), duration !== null && formatClock(duration)],
    [say("file"), medium.file],
    [say("pipeline"), medium.pipeline],
  ];
  for (const [name, value] of facts) {
    if (value) view.facts.append(element("dt", {}, name), element("dd", {}, value));
  }
  for (const [step, output] of Object.entries(medium.outputs)) {
    view.facts.append(element("dt", {}, capitalised(step)), element("dd", {}, ...outputOf(album.id, step, output)));
  }

  for (const [filter, found] of Object.entries({ scene: medium.scenes, subject: medium.subjects })) {
    for (const label of new Set(found.map((finding) => finding.label))) {
      const href = photosLink(album.id, { [filter]: label });
      view.labels.append(element("a", { className: `chip ${filter}`, href }, formatLabel(label)));
    }
  }

  if (session.temporal_ui && session.temporal_namespace) {
    const workflows = `${session.temporal_ui}/namespaces/${encodeURIComponent(session.temporal_namespace)}/workflows`;
    view.workflow.href = `${workflows}?query=${encodeURIComponent(`MekikiMedium="${medium.id}"`)}`;
  } else {
    view.workflow.remove();
  }
  return view.root;
}

/** @param {Api.Decided} decided */
function whyKeptOut({ kept_out: labels, unchecked }) {
  if (labels.length > 0) return say("kept-out-note", { labels: formatList(labels) });
  return unchecked.length > 0 && say("unchecked-note", { labels: formatList(unchecked) });
}

/** @param {Api.Captured} captured */
function timeTaken(captured) {
  const { local, offset, precision } = captured;
  if (["day", "month", "year"].includes(precision)) return formatTaken(captured);
  return say("time-taken", { day: formatDay(local), time: formatTime(local), precision, offset });
}

/**
 * @param {string} albumId
 * @param {Api.PlaceName} place
 */
function placeLink(albumId, { town, city, region, country }) {
  const place = [town, city !== town && city, region, country].filter(Boolean).join(", ");
  return element("a", { href: photosLink(albumId, { place }), title: say("names-credit") }, place);
}

/** @param {{lat: number, lon: number}} place */
function mapLink({ lat, lon }) {
  const text = `${Math.abs(lat).toFixed(4)}° ${lat < 0 ? "S" : "N"}, ${Math.abs(lon).toFixed(4)}° ${lon < 0 ? "W" : "E"}`;
  const href = `https://www.openstreetmap.org/?mlat=${lat}&mlon=${lon}`;
  return element("a", { href, target: "_blank", rel: "noreferrer", title: say("opens-map") }, text);
}
