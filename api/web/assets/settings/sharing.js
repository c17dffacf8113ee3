// An album's keys, as links to share.

import { confirmed } from "../common/dialogs.js";
import { fromTemplate, replaceEntries } from "../common/dom.js";
import { formatDay } from "../common/format.js";
import { acting, notify } from "../shell/notices.js";
import { say } from "../common/words.js";

/** @param {Visit["api"]} api */
export async function sharingCard(api) {
  const view = fromTemplate("sharing", {
    local: HTMLElement,
    form: HTMLFormElement,
    name: HTMLInputElement,
    access: HTMLSelectElement,
    made: HTMLElement,
    link: HTMLInputElement,
    copy: HTMLButtonElement,
    keys: HTMLElement,
  });
  view.local.hidden = !/^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
  let shownKey = "";

  /** @param {Api.AlbumKey} key */
  const row = (key) => {
    const entry = fromTemplate("key", { name: HTMLElement, rights: HTMLElement, revoke: HTMLButtonElement });
    entry.name.textContent = key.name ?? say("without-name");
    const rights = key.access === "read" && key.originals ? "originals" : key.access;
    entry.rights.textContent = say("key-rights", { rights, day: formatDay(key.created_at.slice(0, 10)) });
    entry.revoke.onclick = acting(async () => {
      const sure = await confirmed({
        question: key.name ? say("revoke-named", { name: key.name }) : say("revoke-question"),
        consequence: say("revoke-consequence"),
        answer: say("revoke-answer"),
      });
      if (!sure) return;
      await api.revokeKey(key.id);
      if (key.id === shownKey) view.made.hidden = true;
      await list();
    });
    return entry.root;
  };
  const list = async () => replaceEntries(view.keys, (await api.keys()).map(row));

  const make = async () => {
    const originals = view.access.value === "originals";
    const access = view.access.value === "write" ? "write" : "read";
    const { id, secret } = await api.createKey({ name: view.name.value.trim(), access, originals });
    // After the #, a browser sends it to no server's log.
    view.link.value = `${location.origin}/#${new URLSearchParams({ token: secret })}`;
    shownKey = id;
    view.made.hidden = false;
    view.form.reset();
    view.link.select();
    await list();
  };
  view.form.addEventListener("submit", acting(make));
  view.copy.onclick = acting(async () => {
    view.link.select();
    // Only a secure page has the clipboard's API, and a home network's is none.
    if (window.isSecureContext) await navigator.clipboard.writeText(view.link.value);
    else document.execCommand("copy");
    notify(say("copied"));
  });
  await list();
  return view.root;
}
