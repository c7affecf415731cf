import { useEffect, useState } from 'preact/hooks';
import type { Replay } from '../../embed/client/replay.ts';
import { connect } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { useViewerEvent } from '../ui/elements.tsx';
import type { Opened } from './open-link.ts';

/** Opens the replay at the event that the address names as `?at=SEQ`, such as the step at which a row failed. */
export function useLinkedMoment({ session: { id }, token }: Opened): void {
  const [replay, setReplay] = useState<Replay>();
  useViewerEvent('session:state', (state) => setReplay(state.replay));
  const { value: event } = useLoaded(async () => {
    const seq = Number(new URLSearchParams(location.search).get('at'));
    if (!Number.isInteger(seq) || seq < 1) return undefined;
    const query = { cursor: seq - 1, limit: 1 };
    return (await connect(token).connection.call('GET /api/sessions/:id/events', { id, query })).events[0];
  });
  useEffect(() => event && replay?.seekTo(event), [event, replay]);
}
