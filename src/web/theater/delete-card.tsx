import type { VNode } from 'preact';
import { DangerButton } from '../ui/buttons.tsx';
import { Card } from '../ui/layout.tsx';
import type { Opened } from './open-link.ts';

export function DeleteCard({ session, info, onDeleted }: Opened & { onDeleted(): void }): VNode {
  const hint = info.endedAt
    ? 'Deleting the session erases its task, steps, results, files, recording and receipt for good. Save the receipt first.'
    : 'You can delete the session or its recording once it has ended.';
  return (
    <Card title="Delete" hint={hint}>
      {info.endedAt && (
        <div class="row wrap">
          {info.recording && (
            <DangerButton
              label="Delete the recording"
              of="of this session"
              onPress={() => session.deleteRecording().then(onDeleted)}
            />
          )}
          <DangerButton label="Delete the session" of="for good" onPress={() => session.delete().then(onDeleted)} />
        </div>
      )}
    </Card>
  );
}
