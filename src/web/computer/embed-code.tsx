import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Session } from '../../sdk/index.ts';
import { formatTime, titleOf } from '../format.ts';
import { Link } from '../navigation.tsx';
import { Button } from '../ui/buttons.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Choice, Select } from '../ui/forms.tsx';
import { useSessions } from '../ui/session-list.tsx';
import { Await } from '../ui/states.tsx';
import { embedSnippet, frameSnippet, mintWatchToken, WATCH_DAYS } from './snippets.ts';

const FORMS = { 'agent-session': 'Viewer', 'agent-3d': '3D scene', iframe: 'Iframe' };

function Code({ session }: { session: Session }): VNode {
  const [form, setForm] = useState<keyof typeof FORMS>('agent-session');
  const [token, setToken] = useState<string>();
  if (session.visibility === 'private' && !token) {
    return (
      <>
        <p class="muted">
          This session is private, so its code holds a token with which anyone can watch it for {WATCH_DAYS} days.
        </p>
        <div class="row">
          <Button
            label="Make the embed code"
            onPress={async () => setToken((await mintWatchToken(session.id, 'Embed code')).token)}
          />
        </div>
      </>
    );
  }
  return (
    <>
      <Choice label="Form" value={form} options={FORMS} onChange={setForm} />
      <Copyable
        label="Embed code"
        text={form === 'iframe' ? frameSnippet(session.id, token) : embedSnippet(session.id, token, form)}
        isBlock
      />
      {form === 'iframe' && (
        <p class="hint">
          The operator must name your site with <code>--allow-origin</code>.
        </p>
      )}
    </>
  );
}

/** Gives the code for one of the visitor's sessions or, if nobody is signed in, for a public one. */
export function EmbedCode(): VNode {
  const sessions = useSessions({});
  const [chosen, setChosen] = useState<string>();
  const describe = (session: Session): string => `${formatTime(session.createdAt)} · ${titleOf(session).slice(0, 80)}`;
  return (
    <Await loaded={sessions}>
      {(rows) => {
        const session = rows.find(({ id }) => id === chosen) ?? rows[0];
        if (!session) {
          return (
            <>
              <Copyable label="Embed code" text={embedSnippet('SESSION_ID', 'WATCH_TOKEN')} isBlock />
              <p class="muted">
                There is no session to fill in yet. <Link href="/hire">Hire an agent</Link> first.
              </p>
            </>
          );
        }
        return (
          <>
            <Select label="Session" options={rows.map((each) => [each.id, describe(each)])} onChange={setChosen} />
            <Code key={session.id} session={session} />
          </>
        );
      }}
    </Await>
  );
}
