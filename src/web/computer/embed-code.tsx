import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Session } from '../../sdk/index.ts';
import { formatTime, titleOf } from '../format.ts';
import { useAttempt } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Choice, Field } from '../ui/forms.tsx';
import { useSessions } from '../ui/session-list.tsx';
import { Await, Problem } from '../ui/states.tsx';
import { embedSnippet, frameSnippet, mintWatchToken, WATCH_DAYS } from './snippets.ts';

const FORMS = { 'agent-session': 'Viewer', 'agent-3d': '3D scene', iframe: 'Iframe' };

function Code({ session }: { session: Session }): VNode {
  const [form, setForm] = useState<keyof typeof FORMS>('agent-session');
  const [token, setToken] = useState<string>();
  const attempt = useAttempt();
  if (session.visibility === 'private' && !token) {
    const mint = (): Promise<void> => attempt.run(async () => setToken((await mintWatchToken(session.id)).token));
    return (
      <>
        <p class="muted">
          This session is private, so its code holds a token with which anyone can watch it for {WATCH_DAYS} days.
        </p>
        <div class="row">
          <button type="button" onClick={mint}>
            Make the embed code
          </button>
        </div>
        <Problem error={attempt.error} />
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

/** For one of the visitor's sessions or, if nobody is signed in, a public one. */
export function EmbedCode(): VNode {
  const sessions = useSessions({});
  const [index, setIndex] = useState(0);
  return (
    <Await loaded={sessions}>
      {(rows) => {
        const session = rows[index];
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
            <Field label="Session">
              <select onChange={({ currentTarget }) => setIndex(currentTarget.selectedIndex)}>
                {rows.map((each) => (
                  <option key={each.id}>
                    {formatTime(each.createdAt)} · {titleOf(each).slice(0, 80)}
                  </option>
                ))}
              </select>
            </Field>
            <Code key={session.id} session={session} />
          </>
        );
      }}
    </Await>
  );
}
