import { expect, test } from 'vitest';
import { Notifier } from '../../base/notifier.ts';
import { Input } from './input.ts';

test('a click has arrived even if its download begins and ends within one message from the browser', async () => {
  const changes = new Notifier();
  let blocked;
  const tab = { session: { send: () => new Promise(() => {}) }, blockedBy: () => blocked, isCrashed: false };
  const clicking = new Input(changes).click(tab, { x: 1, y: 1 }, 'left', 1);
  for (blocked of ['navigating', undefined]) changes.notifyAll();
  await expect(clicking).resolves.toBeUndefined();
});
