import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { adviceOn } from '../../embed/element/wording.ts';
import { describeEnd, type SessionHandle, type SessionInfo } from '../../sdk/index.ts';
import { connect, send } from '../api.ts';
import { playbookPath } from '../dashboard/saved-playbooks.ts';
import { counted } from '../format.ts';
import { Link } from '../navigation.tsx';
import { Field, Form, type Read } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Notice } from '../ui/states.tsx';

const VERDICTS = { succeeded: ['Done', 'good'], failed: ['Not done', 'bad'], incomplete: ['Cut short', 'warn'] };

function SaveAsPlaybook({ session }: { session: SessionHandle }): VNode {
  const [saved, setSaved] = useState<string>();
  async function save(read: Read): Promise<void> {
    const name = read('name') ?? '';
    await send('PUT', playbookPath(name), {
      source: await connect().getSession(session.id).playbook(),
      replace: false,
    });
    setSaved(name);
  }
  if (saved) {
    return (
      <Notice tone="good">
        <span>
          Saved. <Link href={`/hire?playbook=${encodeURIComponent(saved)}`}>Run it again</Link>, or{' '}
          <Link href="/dashboard/playbooks">edit it</Link>.
        </span>
      </Notice>
    );
  }
  return (
    <details>
      <summary>Save as playbook</summary>
      <Form submit="Save playbook" onSubmit={save}>
        <Field label="Playbook name" hint="A playbook repeats these steps with no model, and costs no tokens.">
          <input name="name" required maxLength={100} autocomplete="off" />
        </Field>
      </Form>
    </details>
  );
}

export function ResultCard({ session, info }: { session: SessionHandle; info: SessionInfo }): VNode {
  const { result, endReason, error } = info;
  const [verdict, tone] = result ? VERDICTS[result.status] : [];
  const output = JSON.stringify(result?.output, null, 2);
  const tokens = result?.usage && result.usage.inputTokens + result.usage.outputTokens;
  const facts = [
    endReason && describeEnd(endReason),
    result && counted(result.steps, 'step'),
    tokens && counted(tokens, 'token'),
  ];
  const advice = adviceOn(info);
  return (
    <Card
      title="Result"
      hint={facts.filter(Boolean).join(' · ')}
      aside={verdict && <span class={`badge ${tone}`}>{verdict}</span>}
    >
      {result && result.summary !== error?.message && <p class="prose">{result.summary}</p>}
      {output && output !== '{}' && <pre>{output}</pre>}
      {error && <Notice tone="bad">{error.message}</Notice>}
      {advice && <p class="muted">{advice}</p>}
      {info.access === 'own' && info.endedAt && info.startedAt && <SaveAsPlaybook session={session} />}
    </Card>
  );
}
