import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SessionInfo } from '../../sdk/index.ts';
import { call, connect } from '../api.ts';
import { embedSnippet, linkWith, mintWatchToken, WATCH_DAYS, type WatchToken } from '../computer/snippets.ts';
import { useAttempt } from '../loading.ts';
import { Copyable } from '../ui/copying.tsx';
import { Card } from '../ui/layout.tsx';
import { Problem } from '../ui/states.tsx';

export function SharingCard({ info, token }: { info: SessionInfo; token: string | undefined }): VNode {
  const [minted, setMinted] = useState<WatchToken>();
  const [controlUrl, setControlUrl] = useState<string>();
  const attempt = useAttempt();
  const isOwn = info.access === 'own';
  const isPublic = info.visibility === 'public';
  const watchToken = isPublic ? undefined : info.access === 'watch' ? token : minted?.token;
  const canShow = isPublic || watchToken !== undefined;

  async function revoke(tokenId: string): Promise<void> {
    await call('DELETE /api/sessions/:id/tokens/:tokenId', { id: info.id, tokenId });
    setMinted(undefined);
  }
  const action = (label: string, work: () => Promise<unknown>): VNode => (
    <button type="button" onClick={() => attempt.run(work)}>
      {label}
    </button>
  );

  const hint = isPublic
    ? 'This session is public: anyone can watch it, and read its task and steps.'
    : 'This session is private. A watch link shows its screen, task and steps, but never its files.';
  return (
    <Card title="Share" hint={hint}>
      {canShow && <Copyable label="Watch link" text={linkWith(`/live/${info.id}`, watchToken)} />}
      {minted && <p class="hint">It works for {WATCH_DAYS} days.</p>}
      {canShow && (
        <details>
          <summary>Put it on your own page</summary>
          <Copyable label="Embed code" text={embedSnippet(info.id, watchToken)} isBlock />
        </details>
      )}
      {controlUrl && !info.endedAt && (
        <>
          <Copyable label="Control link" text={controlUrl} />
          <p class="hint">Whoever opens it first, within 15 minutes, can take over this computer.</p>
        </>
      )}
      {isOwn && (
        <div class="row wrap">
          {!canShow && action('Make a watch link', () => mintWatchToken(info.id).then(setMinted))}
          {minted && action('Revoke the watch link', () => revoke(minted.id))}
          {!info.endedAt &&
            action('Make a control link', () => connect().getSession(info.id).controlLink().then(setControlUrl))}
        </div>
      )}
      <Problem error={attempt.error} />
    </Card>
  );
}
