// TypeScript sees an html`…` template as one string. This rewrites each as calls, so that a component's props are
// checked: html`<${Badge} tone="good">${name}<//>` becomes __component(Badge)({ tone: "good", children: name }).
// Every expression stays on its line, so errors point at the real source.
import htm from "htm";
import ts from "typescript";

// While htm parses a template, these stand for its nth expression, and for the line breaks that lead up to it.
const slot = (n) => `\uE000${n}\uE001`;
const breaksBefore = (value) => /\uE000\d+\uE001/.exec(value)?.[0].replace("\uE000", "\uE002") ?? "";
const isSlot = (value) => /^\uE000\d+\uE001$/.test(value);

function codeOf(value) {
  if (Array.isArray(value)) return `[${value.map(codeOf)}]`;
  if (typeof value !== "string") return value?.code ?? String(value);
  if (isSlot(value)) return value;
  const escaped = JSON.stringify(value).slice(1, -1).replace(/[`$]/g, "\\$&");
  return `\`${escaped.replace(/\uE000\d+\uE001/g, "${$&}")}\``;
}

const parse = htm.bind((tag, props, ...children) => {
  const fields = Object.entries(props ?? {}).map(([name, value]) => {
    if (isSlot(name)) return `...${name}`;
    const field = `${JSON.stringify(name)}: ${codeOf(value)}`;
    return breaksBefore(value) + (name === "key" ? `...__key(${codeOf(value)})` : field);
  });
  if (!isSlot(tag)) return { code: `__element({${fields}}, ${children.map(codeOf)})` };
  if (children.length) fields.push(`children: ${codeOf(children.length > 1 ? children : children[0])}`);
  return { code: `${breaksBefore(tag)}__component(${tag})({${fields}})` };
});

export function expandTemplates(text) {
  const file = ts.createSourceFile("source.js", text, ts.ScriptTarget.Latest, true);
  const lineAt = (position) => file.getLineAndCharacterOfPosition(position).line;

  function expand(node) {
    if (ts.isTaggedTemplateExpression(node) && node.tag.getText() === "html") {
      return text.slice(node.pos, node.getStart()) + asCalls(node.template);
    }
    let [result, at] = ["", node.pos];
    node.forEachChild((child) => {
      result += text.slice(at, child.pos) + expand(child);
      at = child.end;
    });
    return result + text.slice(at, node.end);
  }

  function asCalls(template) {
    const spans = template.templateSpans ?? [];
    const strings = [template.head ?? template, ...spans.map((span) => span.literal)].map((each) => each.text);
    const values = spans.map((_, n) => (strings[n].endsWith("...") ? { [slot(n)]: true } : slot(n)));
    let line = lineAt(template.getStart());
    const breaksTo = (position) => {
      const count = Math.max(lineAt(position) - line, 0);
      line += count;
      return "\n".repeat(count);
    };
    const code = codeOf(parse(strings, ...values)).replace(/([\uE000\uE002])(\d+)\uE001/g, (_, kind, n) => {
      const { expression } = spans[n];
      const breaks = breaksTo(expression.pos);
      if (kind === "\uE002") return breaks;
      line = lineAt(expression.end);
      return `${breaks}(${expand(expression)})`;
    });
    return `__template(html, ${code}${breaksTo(template.end)})`;
  }

  return expand(file);
}
