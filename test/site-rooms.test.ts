import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { call, finish } from './support/model-server.ts';
import { openSite } from './support/pages.ts';
import { heldReply, newAgents, sdkOf, startCast } from './support/rooms.ts';
import { noBrowser, serve } from './support/server.ts';
import { button, flawsOf, link, signIn } from './support/site.ts';

describe.skipIf(noBrowser)('the room pages', () => {
  let [site, cast, server] = [];

  beforeAll(async () => {
    [site, cast] = await Promise.all([openSite(), startCast()]);
    server = await serve([...cast.flags, '--price', '0', '--allow-private', site.endpoint]);
    await newAgents(server.api, 'Ada', 'Bob', 'Cy');
  });
  afterAll(() => cast.close());

  test('the owner makes a room, talks in it, sees who holds and who waits, takes over and deletes it', async () => {
    const page = await signIn(server);
    await link(page, 'Rooms').click();
    await button(page, 'New room').click();
    await page.getByLabel('Name').fill('Expenses');
    for (const name of ['Ada', 'Bob']) await page.getByRole('checkbox', { name }).check();
    expect(await flawsOf(page)).toEqual([]);
    await button(page, 'Create').click();
    const header = page.getByRole('status', { name: 'Who has the computer' });
    await header.getByText('The computer is off').waitFor();

    const thinking = heldReply(finish('<b>Filed</b> the claim.'));
    const url = site.add(
      '<body style="font: 22px sans-serif; margin: 60px"><h1>New claim</h1><p>Total <input><p><button>File</button>',
    );
    const note = call('write_file', { name: 'notes.txt', text: '42' });
    cast.script(
      'Ada',
      call('navigate', { url }),
      note,
      call('hand_over', { to: 'Bob', text: 'The total is in notes.txt.' }),
    );
    cast.script('Bob', thinking.reply);
    await page.getByLabel('Message', { exact: true }).fill('Claim back the newest invoice.');
    await page.keyboard.press('Enter');
    await header.getByText('Bob has the computer').waitFor();
    const room = sdkOf(server).getRoom(page.url().split('/').at(-1));
    const outsider = await room.queue();
    await header.getByText('1. An outside program').waitFor();
    await link(page, 'notes.txt').waitFor();
    expect(await flawsOf(page)).toEqual([]);

    await button(page, 'Take over').click();
    await header.getByText('A person has the computer').waitFor();
    expect(await header.getByRole('listitem').allTextContents()).toEqual([
      'Paused:',
      '1. Bob',
      '2. An outside program',
    ]);
    await page.setViewportSize({ width: 360, height: 740 });
    expect(await flawsOf(page)).toEqual([]);
    expect(await page.locator('.top nav').evaluate((nav) => nav.scrollWidth - nav.clientWidth)).toBe(0);
    await button(page, 'Hand back').click();
    thinking.give();
    await page.getByRole('log', { name: 'Messages' }).getByText('<b>Filed</b> the claim.').waitFor();
    await header.getByText('An outside program has the computer').waitFor();
    await outsider.release();

    await page.getByLabel('Another agent').selectOption('Cy');
    await button(page, 'Add').click();
    await button(page, '@Cy').click();
    await button(page, 'Send').click();
    await page.getByRole('log', { name: 'Messages' }).getByText('Done.').waitFor();
    await sdkOf(server).getSession(outsider.id).stop();
    await header.getByText('The computer is off').waitFor();
    for (const name of ['Delete this room', 'Really delete this room']) await button(page, name).click();
    await page.getByText('No room yet').waitFor();
  });
});
