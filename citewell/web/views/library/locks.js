// PDFs that need a password. It is never stored, so it comes with the file again.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Field } from "../../parts/fields.js";

export const isLocked = (error, filename) => error?.code === "locked_file" && /\.pdf$/i.test(filename);

export const PasswordField = (props) =>
  html`<${Field} type="password" label=${t("The file's password")} autocomplete="off" ...${props} />`;
