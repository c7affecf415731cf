import type { Generated } from 'kysely';
import type { UsageRow } from '../../protocol/usage.ts';

export interface DashboardTables {
  /** Sums by day, kept as things happen, so that a chart never reads the sessions themselves. */
  usage: UsageRow & { accountId: string; testMoney: Generated<boolean> };
  /** Sealed, because a playbook holds whatever its session typed. */
  playbooks: {
    accountId: string;
    name: string;
    sealedSource: string;
    sealedParams: string;
    steps: number;
    updatedAt: Date;
  };
}
