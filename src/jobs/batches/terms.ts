import { parseInput } from '../../protocol/fields.ts';
import { HireRequest, type Params } from '../../protocol/hire.ts';
import type { BatchRequest } from '../../protocol/row-batch.ts';

/** A computer is replaced between two rows once it is this old, so that no row meets its time limit. */
export const COMPUTER_AGE_S = 3600;
const MAX_SESSION_S = 86_400;

/** What a batch's computers are hired with, and what each row runs. */
export type Terms = Omit<BatchRequest, 'rows' | 'ignoreColumns' | 'parallel' | 'name' | 'reuse' | 'maxSpendUsd'> & {
  /** One row's values. A hire checks its playbook, and needs a value for each parameter to do so. */
  sample: Params;
};

/** A computer is an ordinary session. It is hired with the playbook, which decides its secrets and their sites. */
export function toHireRequest({ sample, ...terms }: Terms, name: string): HireRequest {
  return parseInput(HireRequest, {
    ...terms,
    task: terms.task ?? `Batch: ${name}`,
    params: terms.playbook === undefined ? undefined : { ...terms.params, ...sample },
    payWith: 'wallet',
    keepAlive: true,
    maxDurationS: Math.min(COMPUTER_AGE_S + terms.maxDurationS + 60, MAX_SESSION_S),
  });
}

/** Whether the terms hold anything that an ordinary session would not keep for good. */
export function holdsSecrets({ secrets, files, model, proxy, clientCertificates }: Terms): boolean {
  return Boolean(secrets || files || typeof model === 'object' || proxy || clientCertificates);
}
