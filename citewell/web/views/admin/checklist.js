// The steps of setting Citewell up, shown to admins until they are done or hidden.
import { currentUser, get, patch } from "../../lib/api.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Secret } from "../../components/copy.js";
import { Dialog, DialogButton } from "../../components/dialog.js";
import { Icon } from "../../components/icon.js";
import { ErrorNotice } from "../../components/states.js";

const STEPS = [
  ["documents", t("Add your documents"), t("Citewell answers only from them."), "/library"],
  ["model", t("Connect a model"), t("Without one, answers are quoted and not written."), "/admin/model"],
  ["sign_on", t("Set up sign-on"), t("People sign in with their company account, and bring their groups.")],
  ["people", t("Invite people"), t("Add them, and send each a sign-in link."), "/admin/people"],
];

/** With `restorable`, one that is hidden leaves a button that brings it back. */
export function Checklist({ restorable = false }) {
  const load = useLoad(() => get("checklist"), []);
  const hide = useAction((dismissed) => patch("checklist", { dismissed }).then(load.reload));
  const done = load.data;
  const count = STEPS.filter(([name]) => done?.[name]).length;
  if (!done || count === STEPS.length) return null;
  if (done.dismissed) {
    const restore = () => hide.run(false);
    return (
      restorable &&
      html`<div><button type="button" class="link" onClick=${restore}>${t("Show the set-up checklist")}</button></div>`
    );
  }
  const start = (title, href) =>
    href
      ? html`<a href=${href}>${title}</a>`
      : html`<${DialogButton} look="link" label=${title} dialog=${SignOnSteps} />`;
  /** @param {string[]} step */
  const step = ([name, title, why, href]) =>
    html`<li key=${name} class=${done[name] ? "done" : undefined}>
      <${Icon} name=${done[name] ? "check" : "pending"} />
      <div>
        ${done[name] ? html`${title}<small>${t("Done")}</small>` : html`${start(title, href)}<small>${why}</small>`}
      </div>
    </li>`;
  return html`<section class="card stack checklist" aria-label=${t("Set Citewell up")}>
    <div class="heading">
      <h2>${t("Set Citewell up")} <small>${t("{count} of {all} done", { count, all: STEPS.length })}</small></h2>
      <button type="button" class="link" onClick=${() => hide.run(true)}>${t("Hide the checklist")}</button>
    </div>
    <ol>
      ${STEPS.map(step)}
    </ol>
    <${ErrorNotice} error=${hide.error} />
  </section>`;
}

/** Sign-on decides who gets in at all, so it is set in the server's settings and not here. */
function SignOnSteps({ onClose }) {
  const settings = [
    `public_url = "${location.origin}"`,
    'oidc_issuer = "https://login.example.com"',
    'oidc_client_id = "…"',
    'oidc_client_secret = "…"',
  ];
  return html`<${Dialog} title=${t("Set up sign-on")} onClose=${onClose}>
    <div class="stack lines">
      ${currentUser().tenant !== "default" && html`<p><strong>${t("Ask whoever runs the server to do this.")}</strong></p>`}
      <p>${t("Register Citewell as a web application with your OpenID Connect provider.")}</p>
      <${Secret} label=${t("Redirect address")} value="${location.origin}/v1/sign-on/callback" />
      <p>${t("Put what the provider gives you in the server's settings, and restart it.")}</p>
      <${Secret} label="citewell.toml" value=${settings.join("\n")} />
    </div>
  <//>`;
}
