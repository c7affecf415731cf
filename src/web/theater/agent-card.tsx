import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentProfile } from '../../protocol/agent.ts';
import type { SessionInfo } from '../../sdk/index.ts';
import { describeScore } from '../agents/score.ts';
import { call } from '../api.ts';
import type { Loaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Field, Form, Options, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { describePrice, Monogram } from '../ui/marks.tsx';
import { Await, Notice } from '../ui/states.tsx';

const SCORES = Object.entries({ 100: 'Excellent', 75: 'Good', 50: 'Fair', 25: 'Poor', 0: 'Useless' }).reverse();

function FeedbackForm({ sessionId, onSent }: { sessionId: string; onSent(): void }): VNode {
  const [isSent, setSent] = useState(false);
  async function submit(read: ReadField): Promise<void> {
    const json = { score: Number(read('score')), comment: read('comment') };
    await call('POST /api/sessions/:id/feedback', { id: sessionId, json });
    setSent(true);
    onSent();
  }
  if (isSent) return <Notice tone="good">Your feedback is on the agent's profile.</Notice>;
  return (
    <details>
      <summary>Give feedback</summary>
      <Form submit="Publish feedback" onSubmit={submit}>
        <Field label="How did it do?">
          <select name="score">
            <Options pairs={SCORES.map(([score, word]) => [score, `${word} (${score})`])} />
          </select>
        </Field>
        <Field label="Comment" hint="Public, and given once for each session.">
          <textarea name="comment" rows={2} maxLength={2000} />
        </Field>
      </Form>
    </details>
  );
}

export function AgentCard({ info, profile }: { info: SessionInfo; profile: Loaded<AgentProfile> }): VNode {
  return (
    <Card title="Agent">
      <Await loaded={profile}>
        {(agent) => (
          <>
            <div class="row">
              <Monogram agent={agent} isLarge />
              <div class="grow">
                <Link href={`/agents/${agent.id}`} class="strong">
                  {agent.name}
                </Link>
                <p class="muted small">{describeScore(agent.feedback)}</p>
              </div>
            </div>
            {agent.description && <p class="muted lines-3">{agent.description}</p>}
            {agent.prices[info.tier] && <p>{describePrice(agent, info.tier, info.testMoney)}</p>}
            <Link href={`/hire?agent=${agent.id}`} class="button">
              Hire this agent
            </Link>
          </>
        )}
      </Await>
      {info.access === 'own' && info.endedAt && info.startedAt && (
        <FeedbackForm sessionId={info.id} onSent={profile.reload} />
      )}
    </Card>
  );
}
