// Proof that the check can fail. Each line is a mistake, and the check fails if TypeScript stops reporting one.
import { ErrorNotice, Loaded, Notice } from "../../citewell/web/components/states.js";
import { get, session } from "../../citewell/web/lib/api.js";
// @ts-expect-error: a misspelt import
import { momnet, size } from "../../citewell/web/lib/format.js";
import { useLoad } from "../../citewell/web/lib/hooks.js";
import { html } from "../../citewell/web/lib/html.js";
// @ts-expect-error: a file that does not exist
import { url } from "../../citewell/web/lib/ruoter.js";

const load = useLoad(() => get("documents"), []);

export const faults = [
  momnet,
  url,
  // @ts-expect-error: a wrong argument
  size("12"),
  // @ts-expect-error: a null dereference
  session.get().name,
  // @ts-expect-error: data that may not have been loaded
  load.data.total,
  // @ts-expect-error: a route that the server does not have
  get(`documents/${"doc_1"}/difference`),
  // @ts-expect-error: a field that the response does not have
  (await get(`documents/${String(1)}`)).titel,
  // @ts-expect-error: the same, inside a template
  html`<${Loaded} load=${load}>${({ documents }) => documents[0].titel}<//>`,
  // @ts-expect-error: a misspelt prop
  html`<${Notice} tnoe="good" />`,
  // @ts-expect-error: a prop's wrong value
  html`<${Notice} icon="no such icon" />`,
  // @ts-expect-error: a missing prop
  html`<${ErrorNotice} />`,
];
