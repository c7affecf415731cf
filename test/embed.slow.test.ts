import { describe, expect, test } from 'vitest';
import { embedRig } from './support/embed-rig.ts';
import { noBrowser } from './support/server.ts';

describe.skipIf(noBrowser)('the scene in an iframe', () => {
  const rig = embedRig();

  // Small and still, because WebGL runs in software here.
  test.each(['view=3d', 'view=stage&sessions=ID'])('?%s forwards commands and events', async (query) => {
    const { id } = await rig.hire('/colours', { visibility: 'public' });
    const path = `/embed/${id}?${query.replace('ID', id)}&video=`;
    const { heard, command } = await rig.frame(rig.host, path, { width: 320, height: 200 });
    await expect.poll(heard, { timeout: 80_000 }).toContainEqual(expect.objectContaining({ type: 'agent:ready' }));
    expect(await command('say', 'Hello there')).toMatchObject({ result: null });
    expect((await command('expressEmotion', 'smug')).error.message).toContain('The emotions are');
    expect(await command('dispose')).toMatchObject({ result: null });
  });
});
