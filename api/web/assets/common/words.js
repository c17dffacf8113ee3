// The page's words, from the Fluent files in `language`. Markup names a message as `{id}`, in text or in an attribute.
// Of Fluent's syntax, the files may use variables and selectors.

/** @typedef {Record<string, string | number | boolean>} Values */

const SLOT = /\{([a-z-]+)\}/g;
/** Each with the text that it had in the markup. */
const slots = [document.body, ...[...document.querySelectorAll("template")].map(({ content }) => content)]
  .flatMap((root) => [...root.querySelectorAll("*")])
  .flatMap((parent) => [...parent.attributes, ...[...parent.childNodes].filter((child) => child instanceof Text)])
  .flatMap((node) => (node.nodeValue?.match(SLOT) ? [{ node, text: node.nodeValue }] : []));

/** @type {Map<string, Fluent.Pattern>} */
let messages = new Map();
let language = "en";

/** With the reader's region, which decides the order of day and month. */
export const locale = () => navigator.languages.find((tag) => tag.startsWith(language)) ?? language;

export const hasWords = () => messages.size > 0;

/**
 * @param {Api.Language} wanted
 * @param {AbortSignal} signal
 */
export async function useLanguage(wanted, signal) {
  if (wanted === language && hasWords()) return;
  /** @type {Fluent.Resource} */
  const { body } = await (await fetch(`/assets/language/${wanted}.ftl.json`, { signal })).json();
  messages = new Map(body.map(({ id, value }) => [id.name, value]));
  document.documentElement.lang = language = wanted;
  for (const { node, text } of slots) node.nodeValue = text.replace(SLOT, (_, id) => say(id));
}

/**
 * @param {string} id
 * @param {Values} values
 */
export function say(id, values = {}) {
  const pattern = messages.get(id);
  return pattern ? fill(pattern, values) : id;
}

/**
 * @param {Fluent.Pattern} pattern
 * @param {Values} values
 * @returns {string}
 */
function fill({ elements }, values) {
  const parts = elements.map((part) => {
    if (part.type === "TextElement") return part.value;
    if ("id" in part.expression) return values[part.expression.id.name]?.toLocaleString(locale());
    const { selector, variants } = part.expression;
    const value = values[selector.id.name];
    const keys = [String(value), typeof value === "number" ? new Intl.PluralRules(language).select(value) : ""];
    const variant = variants.find(({ key }) => keys.includes(key.name ?? key.value)) ?? variants.find((it) => it.default);
    return variant && fill(variant.value, values);
  });
  return parts.join("");
}
