import type { VNode } from 'preact';
import { connect } from '../api.ts';
import { Link } from '../navigation.tsx';
import { FoldedForm, type ReadField, TextArea } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';

export function ReportCard({ sessionId, token }: { sessionId: string; token: string | undefined }): VNode {
  async function report(read: ReadField): Promise<string> {
    const json = { text: read('text') ?? '' };
    await connect(token).connection.call('POST /api/sessions/:id/reports', { id: sessionId, json });
    return 'Your report was sent to the operator.';
  }
  const hint = (
    <>
      Tell the operator if this breaks the <Link href="/docs/abuse">abuse policy</Link>.
    </>
  );
  return (
    <Card title="Something wrong?" hint={hint}>
      <FoldedForm summary="Report this session" submit="Send report" onSubmit={report}>
        <TextArea
          label="What did you see?"
          hint="The operator gets this and your network address, but cannot watch a private session. The hirer is not told."
          name="text"
          rows={4}
          required
          maxLength={2000}
        />
      </FoldedForm>
    </Card>
  );
}
