// Typed access to the markup: index.html, and the templates beside each script.

/** @typedef {Record<string, new () => Element>} Kinds */
/**
 * @template {Kinds} K
 * @typedef {{root: HTMLElement} & {[Name in keyof K]: InstanceType<K[Name]>}} Parts
 */

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(parent, selector, kind) {
  const found = parent.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`The page has no ${kind.name} at ${selector}.`);
  return found;
}

/**
 * The elements below `root` whose `data-part` is named in `kinds`.
 * @template {Kinds} K
 * @param {HTMLElement} root
 * @param {K} kinds
 */
export function partsOf(root, kinds) {
  const parts = Object.entries(kinds).map(([name, kind]) => [name, find(root, `[data-part=${name}]`, kind)]);
  return /** @type {Parts<K>} */ ({ root, ...Object.fromEntries(parts) });
}

/**
 * A copy of a template, with its parts.
 * @template {Kinds} K
 * @param {string} name
 * @param {K} kinds
 */
export function fromTemplate(name, kinds) {
  const { content } = find(document, `template[data-name=${name}]`, HTMLTemplateElement);
  return partsOf(document.importNode(find(content, "*", HTMLElement), true), kinds);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Replaces a list's entries, and leaves the keyboard's focus at the same place among them.
 * @param {HTMLElement} list
 * @param {Node[]} entries
 */
export function replaceEntries(list, entries) {
  const controls = () => /** @type {HTMLElement[]} */ ([...list.querySelectorAll("a, button, summary, video")]);
  const focused = controls().findIndex((control) => control === document.activeElement);
  list.replaceChildren(...entries);
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/** @type {(button: Element, pressed: boolean) => void} */
export const setPressed = (button, pressed) => button.setAttribute("aria-pressed", String(pressed));

/** @type {(share: number) => string} */
export const percent = (share) => `${(share * 100).toFixed(2)}%`;

/**
 * Whether a key press is free to be a shortcut.
 * @param {KeyboardEvent} event
 */
export function isShortcut(event) {
  const taken = event.target instanceof Element && event.target.closest("input, select, video, dialog");
  return !taken && !event.altKey && !event.ctrlKey && !event.metaKey;
}

/** As a date field takes it. */
export function today() {
  return new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
