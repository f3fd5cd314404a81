import { useTitle } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { Icon } from "./icon.js";

/** @typedef {{title: string, lead?: Children, actions?: Children, children?: Children}} SectionProps */

/**
 * The frame of every view but the chat and the viewer. `back` is `[address, name]`.
 * @param {Attributes & SectionProps & {back?: Maybe<string[]>, narrow?: boolean}} props
 */
export function Page({ title, lead, back, actions, narrow, children, ...rest }) {
  useTitle(title);
  return html`<div class="page" tabindex="0" ...${rest}>
    <div class="column ${narrow ? "narrow" : ""}">
      ${back && html`<a class="back" href=${back[0]}><${Icon} name="left" />${back[1]}</a>`}
      <header class="heading">
        <div>
          <h1>${title}</h1>
          ${lead && html`<p class="quiet">${lead}</p>`}
        </div>
        ${actions && html`<div class="row">${actions}</div>`}
      </header>
      ${children}
    </div>
  </div>`;
}

/** @param {SectionProps} props */
export const Section = ({ title, lead, actions, children }) =>
  html`<section class="stack">
    <header class="heading">
      <div>
        <h2>${title}</h2>
        ${lead && html`<p class="quiet">${lead}</p>`}
      </div>
      ${actions && html`<div class="row">${actions}</div>`}
    </header>
    ${children}
  </section>`;

/**
 * Links to sibling pages, each as `[address, name]`.
 * @param {{label: string, tabs: string[][], current: string}} props
 */
export const Tabs = ({ label, tabs, current }) =>
  html`<nav class="tabs" aria-label=${label}>
    ${tabs.map(([href, name]) => html`<a href=${href} aria-current=${href === current ? "page" : undefined}>${name}</a>`)}
  </nav>`;

/**
 * Names and values, each as `[name, value]`. One with no value is left out.
 * @param {{facts: Children[][]}} props
 */
export const Facts = ({ facts }) =>
  html`<dl class="facts">
    ${facts.map(([name, value]) =>
      value && !(Array.isArray(value) && !value.length)
        ? html`<dt>${name}</dt>
            <dd>${value}</dd>`
        : null,
    )}
  </dl>`;

/**
 * For a table that may be wider than the page. It can be scrolled by keyboard.
 * @param {{label: string, children: Children}} props
 */
export const ScrollArea = ({ label, children }) =>
  html`<div class="wide" role="group" aria-label=${label} tabindex="0">${children}</div>`;
