import { named, put } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { FormDialog } from "../../components/dialog.js";
import { AUDIENCES, Audience, Field, Readers, requireNew, useEdits } from "../../components/fields.js";

export const KINDS = { mcp: t("MCP server"), a2a: t("Another agent (A2A)"), desk: t("A desk of people") };
const BLANK = { name: "", kind: "mcp", url: "", readers: ["everyone"], audience: "group:", description: "" };

/**
 * Makes a connection, or changes the one that it is given.
 * @param {{connection?: Dict, known?: {name: string}[], reload: () => void, onClose: () => void}} props
 */
export function ConnectionDialog({ connection, known, reload, onClose }) {
  const [values, bind, save] = useEdits({ ...(connection ?? BLANK), key: "" }, reload);
  const { name, kind, url, key, readers, description } = values;
  const choices = AUDIENCES.filter(([each]) => kind !== "desk" || each !== "everyone");
  const audience = kind === "desk" && values.audience === "everyone" ? BLANK.audience : values.audience;
  // A connection is sent whole, so all of it has to be as it was read.
  const seen = ({ url, readers, audience, description }) => ({ url, readers, audience, description });
  const send = async (_, expected) => {
    if (!connection) requireNew(name, known);
    await put(`connections/${named(name.trim())}`, {
      kind,
      readers,
      ...(kind !== "desk" && { url, key: key || null }),
      ...(kind !== "mcp" && { description, audience }),
      expected: connection && seen({ ...connection, ...expected }),
    });
  };
  return html`<${FormDialog}
    title=${connection ? name : t("Add a connection")}
    verb=${connection ? t("Save") : t("Connect")}
    act=${() => save(send)}
    onClose=${onClose}
  >
    ${
      !connection &&
      html`<div class="pair">
        <${Field}
          label=${t("Name")}
          hint=${t("Letters, digits and hyphens")}
          required
          maxlength="24"
          pattern="[^\\/]*"
          ...${bind("name")}
        />
        <${Field} label=${t("Kind")} options=${Object.entries(KINDS)} ...${bind("kind")} />
      </div>`
    }
    ${
      kind !== "desk" &&
      html`<${Field} label=${t("Address")} type="url" placeholder="https://" required ...${bind("url")} />
        <${Field}
          label=${t("Key")}
          type="password"
          autocomplete="new-password"
          hint=${connection?.has_key ? t("Left empty, the saved key stays, unless the address changes.") : t("Optional. It is sent for all users alike, and never shown again.")}
          ...${bind("key")}
        />`
    }
    ${
      kind !== "mcp" &&
      html`<${Field}
          label=${t("What it is for")}
          hint=${t("The model decides by this when to hand over.")}
          maxlength="1024"
          ...${bind("description")}
        />
        <${Audience} label=${t("Who reads it there")} choices=${choices} ...${bind("audience")} value=${audience} />`
    }
    <${Readers} label=${t("Who may use it")} ...${bind("readers")} />
  <//>`;
}
