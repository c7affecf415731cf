import type { Credential } from '../../../accounts/credentials.ts';
import type { Actor } from '../../../protocol/control.ts';
import type { SessionRecord } from '../../../sessions/records.ts';
import { rightOn } from '../../http/access.ts';
import type { Services } from '../../http/services.ts';

/**
 * Gives a person control, and resolves with their fence. The hirer takes it even from another person.
 * The grant ends as soon as the credential is revoked or expires.
 */
export async function takeControl(
  { sessions, credentials }: Services,
  record: SessionRecord,
  credential: Credential,
): Promise<number> {
  const { control } = sessions.requireOpen(record.id).requireLive();
  const person: Actor = { kind: 'person', id: credential.id };
  const lapsed = new AbortController();
  const stopWatching = credentials.onRevokedOrExpired(credential, () => lapsed.abort());
  try {
    const preempt = rightOn(record, credential) === 'own';
    const fence = await control.takeOver(person, { preempt, until: lapsed.signal });
    control.openRawInput(person, fence).lost.addEventListener('abort', stopWatching);
    return fence;
  } catch (error) {
    stopWatching();
    throw error;
  }
}
