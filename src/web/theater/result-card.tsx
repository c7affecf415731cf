import type { VNode } from 'preact';
import { adviceOn } from '../../embed/element/wording.ts';
import { summarizeFailure } from '../../sdk/failure-words.ts';
import { describeEnd, type Result, type SessionHandle, type SessionInfo } from '../../sdk/index.ts';
import { savePlaybook } from '../api.ts';
import { counted } from '../format.ts';
import { Link } from '../navigation.tsx';
import { FoldedForm, Input, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Notice } from '../ui/states.tsx';
import { FailureEvidence } from './failure-evidence.tsx';

const VERDICTS = { succeeded: ['Done', 'good'], failed: ['Not done', 'bad'], incomplete: ['Cut short', 'warn'] };

function SaveAsPlaybook({ session }: { session: SessionHandle }): VNode {
  async function save(read: ReadField): Promise<VNode> {
    const name = read('name') ?? '';
    await savePlaybook(name, { source: await session.playbook(), replace: false });
    return (
      <span>
        Saved. <Link href={`/hire?playbook=${encodeURIComponent(name)}`}>Run it again</Link>, or{' '}
        <Link href="/dashboard/playbooks">edit it</Link>.
      </span>
    );
  }
  const hint = 'A playbook repeats these steps with no model, and costs no tokens.';
  return (
    <FoldedForm summary="Save as playbook" submit="Save playbook" onSubmit={save}>
      <Input label="Playbook name" hint={hint} name="name" required maxLength={100} />
    </FoldedForm>
  );
}

function Verdict({ result }: { result: Result }): VNode {
  const [verdict, tone] = VERDICTS[result.status];
  return <span class={`badge ${tone}`}>{verdict}</span>;
}

interface SessionProps {
  session: SessionHandle;
  info: SessionInfo;
}

function Answer({ result, session, info }: SessionProps & { result: Result }): VNode {
  const { failure } = result;
  const output = JSON.stringify(result.output, null, 2);
  return (
    <>
      {failure && <Notice tone={failure.delivered ? 'warn' : 'bad'}>{summarizeFailure(failure)}</Notice>}
      {result.summary !== info.error?.message && <p class="prose">{result.summary}</p>}
      {output && output !== '{}' && <pre>{output}</pre>}
      {failure?.evidence && info.access === 'own' && <FailureEvidence session={session} failure={failure} />}
    </>
  );
}

function EachResult({ session, info }: SessionProps): VNode {
  const unanswered = <span class="badge">{info.endedAt ? 'No result' : 'Working'}</span>;
  return (
    <>
      {info.results.map(({ instructions, result }, index) => (
        <section key={index} class="well stack">
          <div class="row ends">
            <div class="grow">
              {instructions.map(({ seq, text }) => (
                <p key={seq} class="prose">
                  <strong>{text ?? 'The playbook'}</strong>
                </p>
              ))}
            </div>
            {result ? <Verdict result={result} /> : unanswered}
          </div>
          {result && <Answer result={result} session={session} info={info} />}
        </section>
      ))}
    </>
  );
}

export function ResultCard({ session, info }: SessionProps): VNode {
  const { result, results, endReason, error } = info;
  const hasFollowUps = results.some(({ instructions }) => instructions.some(({ seq }) => seq > 0));
  const tokens = result?.usage && result.usage.inputTokens + result.usage.outputTokens;
  const facts = [
    endReason && describeEnd(endReason, info.reachedCap),
    result && counted(result.steps, 'step') + (results.length > 1 ? ' in the last' : ''),
    tokens && counted(tokens, 'token'),
  ];
  const advice = adviceOn(info);
  return (
    <Card
      title={results.length > 1 ? 'Results' : 'Result'}
      hint={facts.filter(Boolean).join(' · ')}
      aside={!hasFollowUps && result && <Verdict result={result} />}
    >
      {hasFollowUps ? (
        <EachResult session={session} info={info} />
      ) : (
        result && <Answer result={result} session={session} info={info} />
      )}
      {error && !info.reachedCap && <Notice tone="bad">{error.message}</Notice>}
      {advice && <p class="muted">{advice}</p>}
      {info.access === 'own' && info.endedAt && info.startedAt && <SaveAsPlaybook session={session} />}
    </Card>
  );
}
