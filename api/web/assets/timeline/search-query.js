// From the filters in the address to the parameters of a search.

const FILTERS = [
  "text",
  "people",
  "together",
  "period",
  "age",
  "until",
  "place",
  "scene",
  "subject",
  "label",
  "smiling",
  "kind",
  "favorite",
  "hidden",
  "like",
];

/**
 * Bursts are stacked unless the user says otherwise, or asks for marks, which any shot may carry.
 * @param {Query} filters
 */
export function stacksBursts({ best, favorite, hidden }) {
  return best ? best === "true" : !favorite && !hidden;
}

/** @param {Query} filters */
export function narrows(filters) {
  return FILTERS.some((name) => filters[name]);
}

/**
 * @param {Query} filters
 * @returns {Query}
 */
export function searchQuery(filters) {
  const known = Object.entries(filters).filter(([name, value]) => value && FILTERS.includes(name));
  return { ...Object.fromEntries(known), ...(stacksBursts(filters) && { best: "true" }) };
}

/** @param {Query} filters */
export function chosenPeople({ people }) {
  return people ? people.split(",") : [];
}
