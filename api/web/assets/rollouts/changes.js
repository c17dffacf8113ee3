// The best shots, and the items of movies and books, that a candidate would change.

import { element } from "../common/dom.js";
import { counted } from "../common/format.js";
import { formatPeriod } from "../keepsakes/periods.js";
import { mediumLink } from "../shell/routes.js";

/** @type {(album: string, medium: Api.NamedMedium) => HTMLElement} */
const link = (album, { medium_id, file }) => element("a", { href: mediumLink(album, medium_id) }, file);
/** @type {(items: (Node | string)[][]) => HTMLElement} */
const list = (items) => element("ul", { className: "reasons" }, ...items.map((item) => element("li", {}, ...item)));

/** @param {Api.Comparison} report */
export function changesOf({ bursts, best_shots_changed: changed, best_shots: shots, keepsakes }) {
  return [
    element("p", {}, `The best shot changes in ${changed} of ${counted(bursts, "burst")}.`),
    list(shots.map(({ album_id: album, baseline, candidate }) => [link(album, candidate), " replaces ", link(album, baseline)])),
    ...(keepsakes.length > 0 ? keepsakes.flatMap(keepsakeChange) : [element("p", {}, "No movie or book would change.")]),
  ];
}

/** @param {Api.KeepsakeChange} change */
function keepsakeChange({ album_id: album, kind, period, leaving, coming, retimed }) {
  const ways = Object.entries({ Loses: leaving, Gains: coming, "Shows another second of": retimed });
  const links = (/** @type {Api.NamedMedium[]} */ media) => media.flatMap((medium) => [", ", link(album, medium)]).slice(1);
  return [
    element("p", {}, `The ${kind} of ${formatPeriod(period)}, if it is chosen again:`),
    list(ways.filter(([, media]) => media.length > 0).map(([how, media]) => [`${how} `, ...links(media)])),
  ];
}
