// A medium's metadata and labels.

import { element, fromTemplate } from "../common/dom.js";
import { capitalised, formatClock, formatDay, formatTaken, formatTime } from "../common/format.js";
import { outputOf } from "./outputs.js";
import { photosLink } from "../shell/routes.js";

/** @type {Record<string, string>} Any other source is the file's own metadata. */
const DATE_SOURCES = {
  user: "A correction",
  exif: "The camera",
  quicktime: "The camera",
  gps: "The GPS fix",
  sidecar: "A sidecar, or the app that added it",
  file_name: "The file’s name",
  exif_modified: "The last edit",
  modified: "When the file was last saved",
  upload: "When it was added",
};

/**
 * @param {Visit} visit
 * @param {Medium} medium
 */
export function details({ album, session }, medium) {
  const { captured, location: place, width, height, duration = null } = medium;
  const view = fromTemplate("details", { labels: HTMLElement, facts: HTMLElement, workflow: HTMLAnchorElement });
  const facts = {
    Taken: captured && timeTaken(captured),
    "Dated by": captured && (DATE_SOURCES[captured.source] ?? "The file’s metadata"),
    Town: medium.place && placeLink(album.id, medium.place),
    Place: place && mapLink(place),
    Damage: medium.damaged && "The file is cut short, so it stays out of movies and books",
    Missing: medium.missing && "Its file is gone from its folder, so it stays out of the timeline",
    "Kept out": medium.decisions && whyKeptOut(medium.decisions),
    Camera: medium.camera,
    Size: width !== null && `${width} × ${height}`,
    Length: duration !== null && formatClock(duration),
    File: medium.file,
    Pipeline: medium.pipeline,
  };
  for (const [name, value] of Object.entries(facts)) {
    if (value) view.facts.append(element("dt", {}, name), element("dd", {}, value));
  }
  for (const [step, output] of Object.entries(medium.outputs)) {
    view.facts.append(element("dt", {}, capitalised(step)), element("dd", {}, ...outputOf(album.id, step, output)));
  }

  for (const [filter, found] of Object.entries({ scene: medium.scenes, subject: medium.subjects })) {
    for (const label of new Set(found.map((finding) => finding.label))) {
      const href = photosLink(album.id, { [filter]: label });
      view.labels.append(element("a", { className: `chip ${filter}`, href }, capitalised(label)));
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
  if (labels.length > 0) return `It has the label ${labels.join(" and ")}, so it stays out of movies and books`;
  return unchecked.length > 0 && `It stays out of movies and books until it is checked for ${unchecked.join(" and ")}`;
}

/** @param {Api.Captured} captured */
function timeTaken(captured) {
  const { local, offset, precision } = captured;
  if (["day", "month", "year"].includes(precision)) return formatTaken(captured);
  const time = `${formatDay(local)}, ${formatTime(local)}`;
  if (precision === "hours") return `${time} (may be out by a time zone)`;
  return precision === "guess" ? `${time} (a guess)` : `${time} (UTC${offset})`;
}

/**
 * @param {string} albumId
 * @param {Api.PlaceName} place
 */
function placeLink(albumId, { town, city, region, country }) {
  const place = [town, city !== town && city, region, country].filter(Boolean).join(", ");
  return element("a", { href: photosLink(albumId, { place }), title: "Place names are from GeoNames" }, place);
}

/** @param {{lat: number, lon: number}} place */
function mapLink({ lat, lon }) {
  const text = `${Math.abs(lat).toFixed(4)}° ${lat < 0 ? "S" : "N"}, ${Math.abs(lon).toFixed(4)}° ${lon < 0 ? "W" : "E"}`;
  const href = `https://www.openstreetmap.org/?mlat=${lat}&mlon=${lon}`;
  return element("a", { href, target: "_blank", rel: "noreferrer", title: "Opens OpenStreetMap" }, text);
}
