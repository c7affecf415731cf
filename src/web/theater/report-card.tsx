import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { connect } from '../api.ts';
import { Link } from '../navigation.tsx';
import { Field, Form, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Notice } from '../ui/states.tsx';

export function ReportCard({ sessionId, token }: { sessionId: string; token: string | undefined }): VNode {
  const [step, setStep] = useState<'shut' | 'writing' | 'sent'>('shut');
  async function report(read: ReadField): Promise<void> {
    const json = { text: read('text') ?? '' };
    await connect(token).connection.call('POST /api/sessions/:id/reports', { id: sessionId, json });
    setStep('sent');
  }
  const toggle = step !== 'sent' && (
    <button
      type="button"
      class="nowrap"
      aria-expanded={step === 'writing'}
      onClick={() => setStep(step === 'shut' ? 'writing' : 'shut')}
    >
      {step === 'shut' ? 'Report' : 'Cancel'}
    </button>
  );
  const hint = (
    <>
      Tell the operator if this breaks the <Link href="/docs/abuse">abuse policy</Link>.
    </>
  );
  return (
    <Card title="Something wrong?" hint={hint} aside={toggle}>
      {step === 'writing' && (
        <Form submit="Send report" onSubmit={report}>
          <Field
            label="What did you see?"
            hint="The operator gets this and your network address, but cannot watch a private session. The hirer is not told."
          >
            <textarea name="text" rows={4} required maxLength={2000} />
          </Field>
        </Form>
      )}
      {step === 'sent' && <Notice tone="good">Your report was sent to the operator.</Notice>}
    </Card>
  );
}
