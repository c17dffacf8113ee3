// A user's word on who is in a medium.

import { notify } from "../shell/notices.js";
import { say } from "../common/words.js";

/**
 * Makes a change, shows it, and offers to undo it.
 * @param {Showing} showing
 * @param {(action: Visit["api"]) => Promise<unknown>} change
 */
export async function changeFaces({ visit: { api }, medium, update }, change, outcome = say("remembered")) {
  const action = api.asAction();
  const refresh = async () => update(await api.medium(medium.id));
  await change(action);
  await refresh();
  notify(outcome, { undo: () => action.undo().then(refresh) });
}
