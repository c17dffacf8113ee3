// Making a movie or a photobook of what a search finds.

import { ask } from "../common/dialogs.js";
import { fromTemplate } from "../common/dom.js";
import { messageOf } from "../common/http.js";
import { acting } from "../shell/notices.js";
import { keepsakeLink } from "../shell/routes.js";
import { formatPeriod, periodChoices } from "./periods.js";

/**
 * @param {Visit["api"]} api
 * @param {Query} query
 */
export async function makeFromSearch(api, query) {
  const view = fromTemplate("keepsake-from-search", {
    form: HTMLFormElement,
    kind: HTMLSelectElement,
    period: HTMLSelectElement,
    problem: HTMLElement,
    cancel: HTMLButtonElement,
  });
  const dialog = /** @type {HTMLDialogElement} */ (view.root);
  const { period = "", ...rest } = query;
  view.period.append(...periodChoices((await api.facets(rest)).months));
  if (period && ![...view.period.options].some(({ value }) => value === period)) view.period.append(new Option(formatPeriod(period), period));
  view.period.value = period;
  const make = async () => {
    const [kind, search] = [/** @type {Api.KeepsakeKind} */ (view.kind.value), new URLSearchParams(rest).toString()];
    try {
      const { id } = await api.makeKeepsake({ kind, search, period: view.period.value || null });
      dialog.close();
      location.assign(keepsakeLink(api.albumId, id));
    } catch (error) {
      view.problem.textContent = messageOf(error);
    }
  };
  view.form.addEventListener("submit", acting(make));
  view.cancel.onclick = () => dialog.close();
  await ask(dialog);
}
