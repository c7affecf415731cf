import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../base/errors.ts';
import { connect } from '../api.ts';
import { counted, titleOf } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Button } from '../ui/buttons.tsx';
import { FileInput } from '../ui/files.tsx';
import { Card, PageHead } from '../ui/layout.tsx';
import { Loading, Notice, type Tone } from '../ui/states.tsx';
import { type Finding, verifyFiles } from './evidence.ts';
import { NEEDS_HTTPS, ReceiptFacts } from './receipt-facts.tsx';

const listOf = (statements: (string | false | undefined)[], tone: Tone): VNode => (
  <ul class={`statements ${tone}`}>{statements.map((text) => text && <li key={text}>{text}</li>)}</ul>
);

function Limits({ finding }: { finding?: Finding }): VNode {
  const { receipt, hasLog, hasOwnKeys, files = [] } = finding ?? {};
  const proved = [
    `It was signed with a key of ${hasOwnKeys ? 'the set that you dropped' : 'this server'}, and not a byte has changed since.`,
    'The operator recorded this task, result, time and cost, and cannot now deny it.',
    hasLog
      ? `These ${counted(receipt?.log.size ?? 0, 'event')} are the whole log, in order.`
      : 'The log, the files and the recording are fixed by their hashes. Drop them here too, to check them.',
    ...files.map(
      ({ name, knownAs }) =>
        knownAs && `${name} is ${knownAs === name ? 'the file that it names' : knownAs}, byte for byte.`,
    ),
  ];
  const unproved = [
    'That the task was done well, or that the result is true.',
    "That the operator recorded honestly. The signature is the operator's word.",
    receipt?.payments.length !== 0 &&
      'That the payments are on chain. This page asks no chain; "agent-computer verify --rpc" does.',
    receipt?.testMoney && 'That anything of value was paid. This was test money.',
    hasOwnKeys && "Whose keys those are. Get them from the operator's own server, never from whoever sent the receipt.",
  ];
  return (
    <div class="halves">
      <Card title={finding ? 'What it proves' : 'What a receipt proves'}>{listOf(proved, 'good')}</Card>
      <Card title="What it does not">{listOf(unproved, 'plain')}</Card>
    </div>
  );
}

function Findings({ files }: { files: File[] }): VNode {
  const { value: finding, error } = useLoaded(() => verifyFiles(files, () => connect().jwks()));
  if (error) {
    return (
      <Notice tone="bad">
        <span>
          <strong>Not verified.</strong> {messageOf(error)} If another server signed it, drop that server's jwks.json
          beside it.
        </span>
      </Notice>
    );
  }
  if (!finding) return <Loading />;
  const { receipt } = finding;
  return (
    <>
      {finding.files.map(
        ({ name, knownAs }) =>
          !knownAs && (
            <Notice key={name} tone="bad">
              {name} is not a file that this receipt names, or has been changed.
            </Notice>
          ),
      )}
      <Card
        title="This receipt is genuine"
        hint={`${receipt.agent.name} · ${receipt.sessionId}`}
        aside={<span class="badge good">Verified</span>}
      >
        <p class="prose lines-3">{titleOf(receipt)}</p>
        {receipt.result && <p class="prose muted lines-3">{receipt.result.summary}</p>}
        <ReceiptFacts receipt={receipt} />
      </Card>
      <Limits finding={finding} />
    </>
  );
}

export function VerifyPage(): VNode {
  const [dropped, setDropped] = useState({ version: 0, files: [] as File[] });
  const [isOver, setOver] = useState(false);
  const { version, files } = dropped;
  const show = (shown: File[]): void => setDropped({ version: version + 1, files: shown });
  function add(added: File[]): void {
    show([...files.filter(({ name }) => !added.some((file) => file.name === name)), ...added]);
  }
  function drag(event: DragEvent): void {
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') add([...(event.dataTransfer?.files ?? [])]);
  }
  return (
    <div class="medium stack spacious">
      <PageHead
        title="Verify a receipt"
        hint={
          <>
            It is checked in your browser, and never uploaded. <Link href="/docs/receipts">How receipts work</Link>
          </>
        }
      />
      {!isSecureContext && <Notice tone="warn">{NEEDS_HTTPS}</Notice>}
      <label class={isOver ? 'drop over' : 'drop'} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
        <strong>Drop a receipt here, or choose it</strong>
        <span class="muted">You can add its files, its recording, or another server's public keys.</span>
        <FileInput onFiles={add} />
      </label>
      {files.length > 0 && (
        <div class="row spread">
          <span class="muted clip">{files.map(({ name }) => name).join(', ')}</span>
          <Button label="Start again" onPress={() => show([])} />
        </div>
      )}
      {files.length > 0 ? <Findings key={version} files={files} /> : <Limits />}
    </div>
  );
}
