import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { claim, noChromium, runtimeFor } from './support/pages.ts';
import { skipWithoutApps, startJupyterLab, startWordPress } from './support/real-apps.ts';

const SLOW_PAGE_MS = 60_000;

async function openSession(app) {
  return claim(await runtimeFor([app]), { settings: { allowDomains: ['127.0.0.1'] } });
}

function elementIn({ elements, text }, role, name) {
  const found = elements.find((each) => each.role === role && name.test(each.name));
  if (!found) throw new Error(`No ${role} is named ${name} in:\n${text}`);
  return found;
}

describe.skipIf(noChromium || skipWithoutApps('JupyterLab'))('acting in JupyterLab', () => {
  let lab;
  beforeAll(async () => {
    lab = await startJupyterLab();
  });
  afterAll(() => lab?.close());

  it('keeps the lines of a cell', async () => {
    const session = await openSession(lab);
    await session.go(lab.signedInUrl.replace('/lab?', '/lab/tree/analysis.ipynb?'));
    const page = await session.seen({ type: 'wait', text: 'Idle', ms: SLOW_PAGE_MS });
    const { ref } = page.elements.findLast(({ role }) => role === 'textbox');
    for (const text of ['a = 1\nb = 2', 'for n in (a, b):\n    print("n", [n])\nprint(a)']) {
      await session.act({ type: 'type', ref, text });
      await session.act({ type: 'press', keys: 'Control+S' });
      await expect.poll(() => [JSON.parse(lab.readFile('analysis.ipynb')).cells[0].source].flat().join('')).toBe(text);
    }
  });
});

describe.skipIf(noChromium || skipWithoutApps('WordPress'))('acting in WordPress', () => {
  let site;
  let session;
  beforeAll(async () => {
    site = await startWordPress();
    session = await openSession(site);
    await session.go(site.loginUrl);
    await session.fill('Username or Email Address', site.login.user);
    await session.fill('Password', `${site.login.password}\n`);
  });
  afterAll(() => site?.close());

  it.each([
    ['Pointed', 'First *one*.\nSecond "two".', 'its ref'],
    ['Spaced', 'First *one*.\n\nSecond "two".', 'the empty block'],
    ['Focused', 'First *one*.\n\nSecond "two".', 'the focus'],
  ])('makes two paragraphs in Gutenberg: %s', async (title, text, where) => {
    await session.go(`${site.url}/wp-admin/post-new.php`);
    const editor = await session.seen({ type: 'wait', text: 'block', ms: SLOW_PAGE_MS });
    if (editor.text.includes('Welcome to the block editor')) await session.act({ type: 'press', keys: 'Escape' });
    await session.fill('Add title', title);
    let pointer = { target: { role: 'button', name: 'Add default block' } };
    if (where !== 'the empty block') {
      const page = await session.seen({ type: 'press', keys: 'Enter' });
      pointer = where === 'its ref' && { ref: elementIn(page, 'textbox', /block/i).ref };
      if (pointer) await session.act({ type: 'type', ...pointer, text: 'Old text' });
    }
    await session.act({ type: 'type', ...pointer, text });
    await session.click('button', 'Save draft');
    const saved = async () =>
      (await site.query(`SELECT post_content FROM wp_posts WHERE post_type = 'post' AND post_title = '${title}'`))[0];
    await expect.poll(saved).toBeDefined();
    expect((await saved()).post_content.match(/<p.*<\/p>/g)).toEqual(['<p>First *one*.</p>', '<p>Second "two".</p>']);
  });

  it("hovers over a post's row to click its Quick Edit", async () => {
    await session.go(`${site.url}/wp-admin/edit.php`);
    const found = await session.driver.observe({ find: 'Ferry times for March' });
    const { ref } = elementIn(found, 'button', /^Quick edit/i);
    const { elements } = await session.seen({ type: 'click', ref });
    expect(elements).toContainEqual(expect.objectContaining({ role: 'textbox', value: 'Ferry times for March' }));
  });
});
