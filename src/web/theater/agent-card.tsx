import type { VNode } from 'preact';
import type { AgentProfile } from '../../protocol/agent.ts';
import type { SessionInfo } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { describeScore } from '../format.ts';
import type { Loaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { FoldedForm, type ReadField, Select, TextArea } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { describePrice, Monogram } from '../ui/marks.tsx';
import { Await } from '../ui/states.tsx';

const SCORES = Object.entries({ 100: 'Excellent', 75: 'Good', 50: 'Fair', 25: 'Poor', 0: 'Useless' }).reverse();

export function AgentCard({ info, profile }: { info: SessionInfo; profile: Loaded<AgentProfile> }): VNode {
  async function giveFeedback(read: ReadField): Promise<string> {
    const json = { score: Number(read('score')), comment: read('comment') };
    await call('POST /api/sessions/:id/feedback', { id: info.id, json });
    profile.reload();
    return "Your feedback is on the agent's profile.";
  }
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
        <FoldedForm summary="Give feedback" submit="Publish feedback" onSubmit={giveFeedback}>
          <Select
            label="How did it do?"
            name="score"
            options={SCORES.map(([score, word]) => [score, `${word} (${score})`])}
          />
          <TextArea
            label="Comment"
            hint="Public, and given once for each session."
            name="comment"
            rows={2}
            maxLength={2000}
          />
        </FoldedForm>
      )}
    </Card>
  );
}
