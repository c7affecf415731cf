import { readFileSync } from 'node:fs';
import { html } from 'hono/html';

interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  oneOf?: Schema[];
  anyOf?: Schema[];
}

type Content = Record<string, { schema?: Schema }>;

interface Operation {
  summary: string;
  description: string;
  parameters?: { name: string; in: string; required?: boolean; schema?: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

export interface OpenApiDocument {
  paths: Record<string, Record<string, Operation>>;
}

export const REFERENCE_POLICY = "default-src 'none'; img-src 'self'; style-src 'self'; font-src 'self'";

/** The site's own stylesheet, whose name changes with each build. */
function stylesheet(): string | undefined {
  const page = readFileSync(new URL('../../web/index.html', import.meta.url), 'utf8');
  return /href="([^"]+\.css)"/.exec(page)?.[1];
}

/** A schema as a TypeScript reader would write it. */
function formatType(schema: Schema = {}, indent = ''): string {
  const choices = schema.oneOf ?? schema.anyOf;
  if (schema.$ref) return schema.$ref.replace(/.*\//, '');
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (choices) return choices.map((choice) => formatType(choice, indent)).join(' | ');
  return [schema.type ?? 'any']
    .flat()
    .map((type) => {
      if (type === 'array') return `Array<${formatType(schema.items, indent)}>`;
      return type === 'object' ? formatObject(schema, indent) : type;
    })
    .join(' | ');
}

function formatObject({ properties = {}, required = [], additionalProperties }: Schema, indent: string): string {
  const inner = `${indent}  `;
  const lines = Object.entries(properties).map(([name, field]) => {
    const notes = [
      field.description,
      field.default !== undefined && `default: ${JSON.stringify(field.default)}`,
    ].filter(Boolean);
    const comment = notes.length > 0 ? `  // ${notes.join('; ')}` : '';
    return `${inner}${name}${required.includes(name) ? '' : '?'}: ${formatType(field, inner)}${comment}\n`;
  });
  if (lines.length > 0) return `{\n${lines.join('')}${indent}}`;
  return typeof additionalProperties === 'object'
    ? `Record<string, ${formatType(additionalProperties, indent)}>`
    : '{}';
}

function section(title: string, content: Content | undefined) {
  const [mediaType, { schema } = {}] = Object.entries(content ?? {})[0] ?? [];
  return html`<h3>${title}</h3><pre>${mediaType === 'application/json' ? formatType(schema) : (mediaType ?? 'No body')}</pre>`;
}

function renderOperation(
  method: string,
  path: string,
  { summary, description, parameters = [], requestBody, responses }: Operation,
) {
  const query = parameters.filter((parameter) => parameter.in === 'query');
  const properties = Object.fromEntries(query.map(({ name, schema = {} }) => [name, schema]));
  const required = query.filter((parameter) => parameter.required).map(({ name }) => name);
  const answers = Object.entries(responses).filter(([status]) => status !== 'default');
  return html`<details>
    <summary><b>${method.toUpperCase()}</b> <code>${path}</code> <span>${summary.replaceAll('`', '')}</span></summary>
    <p>${description}</p>
    ${query.length > 0 ? html`<h3>Query</h3><pre>${formatObject({ properties, required }, '')}</pre>` : ''}
    ${requestBody ? section('Body', requestBody.content) : ''}
    ${answers.map(([status, { content }]) => section(`Answer ${status}`, content))}
  </details>`;
}

/** The API reference as one page, with no script and nothing from another host. */
export function referencePage({ paths }: OpenApiDocument): ReturnType<typeof html> {
  const groups = new Map<string, ReturnType<typeof html>[]>();
  for (const [path, operations] of Object.entries(paths)) {
    const group = /^\/api\/(sessions|agents|wallet|profiles)/.exec(path)?.[1] ?? 'accounts and the server';
    const entries = Object.entries(operations).map(([method, operation]) => renderOperation(method, path, operation));
    groups.set(group, [...(groups.get(group) ?? []), ...entries]);
  }
  const sections = [...groups].sort(([a], [b]) => Number(b === 'sessions') - Number(a === 'sessions'));
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>API reference · Agent Computer</title>
      <link rel="icon" href="/icon.svg" />
      <link rel="stylesheet" href="${stylesheet()}" />
      <header class="top">
        <a class="brand" href="/live"><img src="/icon.svg" alt="" width="22" height="22" />Agent Computer</a>
        <nav aria-label="Pages">
          <a href="/live">Live</a><a href="/computer">Developers</a><a href="/docs/api">Docs</a>
        </nav>
        <div class="row top-end"><a class="button primary" href="/hire">Hire</a></div>
      </header>
      <main>
        <div class="medium reference">
          <h1>API reference</h1>
          <p class="muted">
            Made from <a href="/openapi.json">/openapi.json</a>. Send a key or token as <code>Authorization: Bearer</code>.
            A refusal is <code>{error, message, detail?}</code>. Any POST may carry an <code>Idempotency-Key</code>.
          </p>
          ${sections.map(([name, entries]) => html`<h2>${name.charAt(0).toUpperCase()}${name.slice(1)}</h2>${entries}`)}
        </div>
      </main>
    </html>`;
}
