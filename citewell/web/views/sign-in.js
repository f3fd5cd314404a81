import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { session, signIn } from "../lib/api.js";
import { useAction } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { useStore } from "../lib/store.js";
import { FormDialog } from "../parts/dialog.js";
import { Field } from "../parts/fields.js";
import { Failure } from "../parts/states.js";
import { LanguageField } from "./account/menu.js";
import { SignOnLink, signOn } from "./sign-on.js";

export function SignIn({ refusal, again }) {
  const [key, setKey] = useState("");
  const hasProvider = useStore(signOn);
  // People paste what they were sent, which may be the link.
  const action = useAction(() => signIn(key.includes("#code=") ? { code: key.split("#code=")[1].trim() } : { key }));
  return html`<form class="card stack sign-in" onSubmit=${action.submit}>
    <img src="/static/icon.svg" alt="" width="44" height="44" />
    <h1>${again ? t("Your session has ended") : t("Sign in to Citewell")}</h1>
    <p class="quiet">
      ${again ? t("Sign in again to go on. What you typed is kept.") : t("Answers from your documents, with the place on the page.")}
    </p>
    ${!action.error && html`<${Failure} error=${refusal} />`}
    ${hasProvider && html`<${SignOnLink} apart=${again} /><small class="or">${t("or")}</small>`}
    <${Field}
      label=${t("Your key or sign-in link")}
      hint=${t("An admin can give you either.")}
      type="password"
      autocomplete="current-password"
      required
      autofocus=${!hasProvider}
      value=${key}
      set=${setKey}
    />
    <${Failure} error=${action.error} />
    <button class=${hasProvider ? "" : "primary"} aria-busy=${action.busy}>${t("Sign in")}</button>
    ${!again && html`<${LanguageField} />`}
  </form>`;
}

/** Covers the view, which stays as it was underneath. */
export function SignInAgain() {
  const dialog = useRef();
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    return () => element.close();
  }, []);
  const stayOpen = ({ currentTarget }) => currentTarget.isConnected && currentTarget.showModal();
  return html`<dialog ref=${dialog} class="again" aria-label=${t("Sign in")} onClose=${stayOpen}>
    <${SignIn} again />
  </dialog>`;
}

/** Asked before someone else's link takes the place of this session. */
export const SwitchUser = ({ code, onClose }) =>
  html`<${FormDialog}
    title=${t("This link is for someone else")}
    verb=${t("Use the link")}
    act=${() => signIn({ code, replace: true })}
    onClose=${onClose}
  >
    <p>${t("You are signed in as {name}. Using the link signs you out, and uses it up.", session.get())}</p>
  <//>`;
