// Type-checks the web app against itself and against the server's OpenAPI document. Nothing that it makes is served.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";
import { expandTemplates } from "./templates.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

async function writeApiTypes() {
  const python = process.env.CITEWELL_PYTHON ?? "python";
  const document = JSON.parse(execFileSync(python, [here("openapi.py")], { maxBuffer: Infinity }));
  // A field that has a default is optional in the schema, but a response always has it.
  for (const schema of Object.values(document.components.schemas)) {
    if (schema.properties) schema.required = Object.keys(schema.properties);
  }
  mkdirSync(here("../../build"), { recursive: true });
  const types = astToString(await openapiTS(document));
  writeFileSync(here("../../build/openapi.d.ts"), types.replaceAll(/: unknown\b/g, ": any"));
}

function findErrors() {
  const { config } = ts.readConfigFile(here("tsconfig.json"), ts.sys.readFile);
  const { options, fileNames, errors } = ts.parseJsonConfigFileContent(config, ts.sys, here("."));
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => (path.endsWith(".js") ? expandTemplates(ts.sys.readFile(path)) : ts.sys.readFile(path));
  return [...errors, ...ts.getPreEmitDiagnostics(ts.createProgram(fileNames, options, host))];
}

/** Shared code must declare its types. A view may leave its own parameters without, which errors 7000 to 7099 forbid. */
const isAllowed = ({ file, code }) => file?.fileName.includes("/web/views/") && code >= 7000 && code < 7100;

await writeApiTypes();
const errors = findErrors().filter((error) => !isAllowed(error));
for (const { file, start, code, messageText } of errors) {
  const place = file ? `${relative(".", file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}: ` : "";
  console.log(`${place}TS${code} ${ts.flattenDiagnosticMessageText(messageText, "\n")}`);
}
console.log(`Type errors in the web app: ${errors.length}`);
process.exitCode = errors.length ? 1 : 0;
