// Signing in through the company's provider.
import { Problem, endpoint, get } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { url, usePlace } from "../lib/router.js";
import { store } from "../lib/store.js";

/** Whether a provider is set up. */
export const signOn = store(false);
export const findSignOn = async () => signOn.set((await get("sign-on")).enabled);

const FAILURES = new Map(
  Object.entries({
    stale_sign_on: t("The sign-on took too long, or was started in another browser. Try again."),
    sign_on_denied: t("Your company's provider did not sign you in."),
    provider_unavailable: t("Your company's provider cannot be reached. Try again shortly."),
    expired_token: t("The provider's reply had expired. Try again, and tell an admin if it lasts."),
    invalid_token: t("The provider's reply was not valid here. Ask an admin to check the sign-on settings."),
    user_disabled: t("Your account is disabled. Ask an admin."),
    name_taken: t("Your name belongs to another account here. Ask an admin."),
    not_admitted: t("Your account is not one of those that may use this server. Ask an admin."),
    no_name: t("The provider did not give your name. Ask an admin."),
    bad_name: t("Your name, or that of one of your groups, cannot be used here. Ask an admin."),
    unverified_email: t("The provider has not verified your e-mail address. Verify it there, and try again."),
    no_tenant: t("Your organisation is not set up here. Ask an admin."),
    too_many_groups: t("You are in more groups than the provider can pass on. Ask an admin."),
    outage: t("Citewell cannot reach its database. Try again shortly."),
  }),
);

/** Anyone can write an address, so `code` only chooses among our own sentences. */
export const signOnFailure = (code) =>
  new Problem({ code: "sign_on", detail: FAILURES.get(code) ?? t("The sign-on failed. Try again, or ask an admin.") });

/** `apart` opens another tab, so that this one keeps its forms and uploads. */
export function SignOnLink({ apart }) {
  const { path, query } = usePlace();
  const start = endpoint("sign-on/start", { next: url(path, {}, query) });
  return html`<a class="button primary" href=${start} target=${apart ? "_blank" : undefined} autofocus
      >${t("Sign in with your company account")}</a
    >
    ${apart && html`<small>${t("It opens another tab. Come back to this one afterwards.")}</small>`}`;
}
