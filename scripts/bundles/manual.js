// Turns docs/ into the pages that the site shows under /docs.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Marked, Renderer } from 'marked';
import { root } from '../tools.js';

const [docs, out] = [join(root, 'docs'), process.argv[2]];

// As GitHub makes them, so that one link works in both places.
const anchorOf = (text) =>
  text
    .toLowerCase()
    .replace(/[^\w\- ]/g, '')
    .replaceAll(' ', '-');
const isOutside = (href) => /^(https?:|#)/.test(href);

const marked = new Marked({
  walkTokens(token) {
    if (token.type === 'image') token.href = `/manual/${token.href}`;
    if (token.type === 'link' && /^[\w-]+\.md/.test(token.href)) token.href = `/docs/${token.href.replace('.md', '')}`;
  },
  renderer: {
    heading({ tokens, text, depth }) {
      return `<h${depth} id="${anchorOf(text)}">${this.parser.parseInline(tokens)}</h${depth}>`;
    },
    // The repository's other files are not served.
    link({ href, tokens }) {
      return isOutside(href) || href.startsWith('/') ? false : this.parser.parseInline(tokens);
    },
    table(token) {
      const table = Renderer.prototype.table.call(this, token).replaceAll('<th></th>', '<td></td>');
      return `<div class="table" tabindex="0">${table}</div>`;
    },
  },
});

mkdirSync(out, { recursive: true });
const files = readdirSync(docs);
for (const picture of files.filter((file) => file.endsWith('.png')))
  copyFileSync(join(docs, picture), join(out, picture));

// In the order of the README's table.
const table = readFileSync(join(root, 'README.md'), 'utf8').split('## Docs')[1];
const placeOf = (file) => table.indexOf(`docs/${file}`) + 1 || table.length;
const pages = files.filter((file) => file.endsWith('.md')).sort((one, other) => placeOf(one) - placeOf(other));
const contents = pages.map((file) => {
  const text = readFileSync(join(docs, file), 'utf8');
  const name = basename(file, '.md');
  writeFileSync(join(out, `${name}.html`), marked.parse(text));
  return { name, title: /^# (.*)/.exec(text)[1].replaceAll('`', '') };
});
writeFileSync(join(out, 'contents.json'), JSON.stringify(contents));
