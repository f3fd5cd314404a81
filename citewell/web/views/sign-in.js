// Signing in with a key, with a link, or through the company's provider.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Problem, disabled, currentUser, endpoint, get, signIn } from "../lib/api.js";
import { useAction } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { url, useLocation } from "../lib/router.js";
import { store, useStore } from "../lib/store.js";
import { FormDialog } from "../components/dialog.js";
import { Field } from "../components/fields.js";
import { ErrorNotice } from "../components/states.js";
import { LanguageField } from "./account/menu.js";

export function SignIn({ refusal, again }) {
  const [key, setKey] = useState("");
  const hasProvider = useStore(signOn);
  const isDisabled = useStore(disabled);
  // People paste what they were sent, which may be the link.
  const action = useAction(() => signIn(key.includes("#code=") ? { code: key.split("#code=")[1].trim() } : { key }));
  return html`<form class="card stack sign-in" onSubmit=${action.submit}>
    <img src="/static/icon.svg" alt="" width="44" height="44" />
    <h1>
      ${isDisabled ? t("Your account is disabled") : again ? t("Your session has ended") : t("Sign in to Citewell")}
    </h1>
    <p class="quiet">
      ${isDisabled ? t("Ask an admin to enable it.") : again ? t("Sign in again to go on. What you typed is kept.") : t("Answers from your documents, with the place on the page.")}
    </p>
    ${!action.error && html`<${ErrorNotice} error=${refusal} />`}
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
    <${ErrorNotice} error=${action.error} />
    <button class=${hasProvider ? "" : "primary"} aria-busy=${action.busy}>${t("Sign in")}</button>
    ${!again && html`<${LanguageField} />`}
  </form>`;
}

/** Covers the view, which stays as it was underneath. */
export function SignInAgain() {
  /** @type {Ref<HTMLDialogElement>} */
  const dialog = useRef(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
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
    <p>${t("You are signed in as {name}. Using the link signs you out, and uses it up.", currentUser())}</p>
  <//>`;

/** Whether a provider is set up. */
const signOn = store(false);
export const findSignOn = async () => signOn.set((await get("sign-on")).enabled);

const FAILURES = new Map(
  Object.entries({
    stale_sign_on: t("The sign-on took too long, or was started in another browser. Try again."),
    sign_on_denied: t("Your company's provider did not sign you in."),
    provider_unavailable: t("Your company's provider cannot be reached. Try again shortly."),
    expired_token: t("The provider's reply had expired. Try again, and tell an admin if it lasts."),
    invalid_token: t("The provider's reply was not valid here. Ask an admin to check the sign-on settings."),
    wrong_issuer: t("The reply came from another issuer. Ask an admin to check OIDC_ISSUER."),
    user_disabled: t("Your account is disabled. Ask an admin."),
    name_taken: t("Your name belongs to another account here. Ask an admin."),
    not_admitted: t("Your account is not one of those that may use this server. Ask an admin."),
    no_name: t("The provider did not give your name. Ask an admin."),
    bad_name: t("Your name, or that of one of your groups, cannot be used here. Ask an admin."),
    unverified_email: t(
      "The provider has not verified your e-mail address. Verify it there, or ask an admin to set OIDC_TRUST_EMAIL.",
    ),
    no_tenant: t("Your organisation is not set up here. Ask an admin."),
    too_many_groups: t(
      "You are in more groups than the provider can pass on. An admin can have it send only the groups assigned to Citewell, or set up SCIM.",
    ),
    outage: t("Citewell cannot reach its database. Try again shortly."),
  }),
);

/** Anyone can write an address, so `code` only chooses among our own sentences. */
export const signOnFailure = (code) =>
  new Problem({ code: "sign_on", detail: FAILURES.get(code) ?? t("The sign-on failed. Try again, or ask an admin.") });

/** `apart` opens another tab, so that this one keeps its forms and uploads. */
function SignOnLink({ apart }) {
  const { path, query } = useLocation();
  const start = endpoint("sign-on/start", { next: url(path, {}, query) });
  return html`<a class="button primary" href=${start} target=${apart ? "_blank" : undefined} autofocus
      >${t("Sign in with your company account")}</a
    >
    ${apart && html`<small>${t("It opens another tab. Come back to this one afterwards.")}</small>`}`;
}
