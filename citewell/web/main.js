import { render } from "preact";
import { html } from "./lib/html.js";
import { App } from "./views/app.js";

render(html`<${App} />`, /** @type {HTMLElement} */ (document.getElementById("app")));
