import type { Channel } from '../../protocol/channel.ts';
import type { NullableJson } from './columns.ts';

export interface ChannelTables {
  /** The webhooks and e-mail addresses of accounts. */
  channels: {
    id: string;
    accountId: string;
    kind: Channel['kind'];
    /** The address, or the webhook as JSON. */
    sealedTarget: string;
    events: NullableJson<NonNullable<Channel['events']>>;
    failuresOnly: boolean;
    /** Set until an address is confirmed. */
    codeDigest: string | null;
    createdAt: Date;
  };
  /** The codes of the last day. They outlast their channels, so that removing an address earns no further message. */
  codesSent: { accountId: string; mailboxDigest: string; sentAt: Date };
}
