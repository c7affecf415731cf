import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Channel } from '../../protocol/channel.ts';
import { call } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { DangerButton } from '../ui/buttons.tsx';
import { Copyable } from '../ui/copying.tsx';
import { Check, Form, Input, type ReadField } from '../ui/forms.tsx';
import { Card, Item, ListCard } from '../ui/layout.tsx';
import { Empty, Notice } from '../ui/states.tsx';

const STATES = { pending: 'is being sent', delivered: 'was delivered', failed: 'was not delivered' };

function ChannelRow({ channel, reload }: { channel: Channel; reload(): void }): VNode {
  const { id, kind, target, events, failuresOnly, confirmed, lastDelivery } = channel;
  const details = [
    kind === 'email' ? 'E-mail' : 'Webhook',
    events?.join(', '),
    failuresOnly && 'Only failures and requests for a person',
    lastDelivery && `The last one ${STATES[lastDelivery.state]}`,
  ];
  const remove = () => call('DELETE /api/notifications/:id', { id }).then(reload);
  return (
    <Item name={target} details={details} text={lastDelivery?.problem}>
      {!confirmed && <span class="badge warn">Not confirmed</span>}
      <DangerButton label="Remove" of={target} onPress={remove} />
    </Item>
  );
}

function ConfirmCard({ channel: { id, target }, reload }: { channel: Channel; reload(): void }): VNode {
  const confirm = (read: ReadField) =>
    call('POST /api/notifications/:id/confirm', { id, json: { code: read('code') ?? '' } }).then(reload);
  return (
    <Card title={`Confirm ${target}`} hint="It was sent a code, which is good for a day.">
      <Form submit="Confirm" onSubmit={confirm}>
        <Input label="Code" name="code" required autocomplete="one-time-code" />
      </Form>
    </Card>
  );
}

export function Notifications(): VNode {
  const loaded = useLoaded(() => call('GET /api/notifications'));
  const { value, reload } = loaded;
  const [secret, setSecret] = useState<string>();

  async function add(read: ReadField, form: HTMLFormElement): Promise<void> {
    const json = { url: read('url'), email: read('email'), failuresOnly: read('failuresOnly') ? true : undefined };
    setSecret((await call('POST /api/notifications', { json })).secret);
    form.reset();
    reload();
  }

  const empty = (
    <Empty title="Nobody is notified">
      <p>Add a webhook or an address once, and it hears of all your sessions and jobs.</p>
    </Empty>
  );
  return (
    <>
      <ListCard
        title="Notifications"
        aside={<Link href="/docs/webhooks">What is sent</Link>}
        loaded={{ ...loaded, value: value?.channels }}
        row={(channel) => <ChannelRow key={channel.id} channel={channel} reload={reload} />}
        empty={empty}
      />
      {value?.channels.map((each) => !each.confirmed && <ConfirmCard key={each.id} channel={each} reload={reload} />)}
      <Card title="Add an e-mail address" hint="It is told of failures, missed runs, pauses and requests for a person.">
        {value?.canSendMail === false ? (
          <Notice>This server sends no e-mail, because its operator has named no mail server.</Notice>
        ) : (
          <Form submit="Send a code" onSubmit={add}>
            <Input label="Address" name="email" type="email" autocomplete="email" required maxLength={254} />
          </Form>
        )}
      </Card>
      <Card title="Add a webhook">
        <Form submit="Add" onSubmit={add}>
          <Input label="URL" name="url" type="url" required placeholder="https://example.com/hooks" />
          <Check name="failuresOnly" label="Leave out what went well" />
        </Form>
        {secret && (
          <>
            <Notice tone="good">Its requests are signed with this secret, which is shown only now.</Notice>
            <Copyable text={secret} label="Signing secret" />
          </>
        )}
      </Card>
    </>
  );
}
