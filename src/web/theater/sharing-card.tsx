import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SessionToken } from '../../protocol/account.ts';
import type { SessionHandle } from '../../sdk/session.ts';
import { call } from '../api.ts';
import { embedSnippet, linkWith, mintWatchToken, WATCH_DAYS } from '../computer/snippets.ts';
import { describeLifetime } from '../format.ts';
import { usePaged } from '../loading.ts';
import { Button, DangerButton } from '../ui/buttons.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Card, Item } from '../ui/layout.tsx';
import { List } from '../ui/states.tsx';
import type { Opened } from './open-link.ts';

/** A hire's credentials are named after the fields of its answer. */
const HIRE_TOKENS: Record<string, string> = {
  token: "The hire's own token",
  watchToken: "The hire's watch token",
  controlUrl: "The hire's control link",
};

/** Reads the session again through the viewer, which then tells the page. */
const refreshViewer = () => document.querySelector('agent-session')?.view?.refresh();

function Tokens({
  session,
  shownIds,
  onRevoked,
}: {
  session: SessionHandle;
  /** The links that the card shows for copying. */
  shownIds: (string | undefined)[];
  onRevoked(id: string): void;
}): VNode {
  const tokens = usePaged('tokens', (cursor) => session.tokens({ cursor }), shownIds.join());
  async function revoke(id: string): Promise<void> {
    await session.revokeToken(id);
    onRevoked(id);
    tokens.reload();
  }
  function row({ id, name, scopes, ...token }: SessionToken): VNode {
    const shown = `${HIRE_TOKENS[name ?? ''] ?? name ?? 'Token'}${shownIds.includes(id) ? ' (shown above)' : ''}`;
    return (
      <Item key={id} name={shown} details={[scopes.join(', '), ...describeLifetime(token)]}>
        <DangerButton label="Revoke" of={shown} onPress={() => revoke(id)} />
      </Item>
    );
  }
  return (
    <details onToggle={tokens.reload}>
      <summary>Tokens and links</summary>
      <List loaded={tokens} row={row} empty="There are none." label="Tokens and links" />
      <p class="hint">The oldest is first. Revoking one cuts off whoever uses it, or any that was made with it.</p>
    </details>
  );
}

export function SharingCard({ session, info, token }: Opened): VNode {
  const [minted, setMinted] = useState<{ id: string; token: string }>();
  const [link, setLink] = useState<{ id: string; controlUrl: string }>();
  const isOwn = info.access === 'own';
  const isPublic = info.visibility === 'public';
  const watchToken = isPublic ? undefined : info.access === 'watch' ? token : minted?.token;
  const canShow = isPublic || watchToken !== undefined;
  const makeWatchLink = () => mintWatchToken(info.id, 'Watch link').then(setMinted);
  const makeControlLink = () => call('POST /api/sessions/:id/control-links', { id: info.id }).then(setLink);
  function forget(id: string): void {
    if (id === minted?.id) setMinted(undefined);
    if (id === link?.id) setLink(undefined);
  }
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
      {link && !info.endedAt && (
        <>
          <Copyable label="Control link" text={link.controlUrl} />
          <p class="hint">Whoever opens it first, within 15 minutes, can take over this computer.</p>
        </>
      )}
      {isOwn && (
        <>
          <div class="row wrap">
            {!canShow && <Button label="Make a watch link" onPress={makeWatchLink} />}
            {!info.endedAt && <Button label="Make a control link" onPress={makeControlLink} />}
            {isPublic && (
              <DangerButton
                label="Unpublish"
                of="this session"
                onPress={() => session.unpublish().then(refreshViewer)}
              />
            )}
          </div>
          <Tokens shownIds={[minted?.id, link?.id]} session={session} onRevoked={forget} />
        </>
      )}
    </Card>
  );
}
