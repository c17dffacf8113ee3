// The picture that represents a movie or a photobook.

/**
 * A book has a cover of its own. A movie shows the item that was picked for the most reasons.
 * @param {Visit["api"]} api
 * @param {Api.Keepsake} keepsake
 * @param {"thumbnail" | "preview"} size
 */
export function coverUrl(api, { kind, items }, size) {
  const [cover] = kind === "movie" ? items.toSorted((a, b) => b.reasons.length - a.reasons.length) : items;
  return cover ? api.fileUrl(cover.medium_id, size) : "/assets/icon.svg";
}
