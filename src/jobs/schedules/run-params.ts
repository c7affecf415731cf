import { invalidField } from '../../base/errors.ts';
import { placeholdersIn } from '../../brain/playbook/params.ts';
import { listNodes } from '../../brain/playbook/parse.ts';
import type { Account } from '../../protocol/account.ts';
import type { HireRequest, Params } from '../../protocol/hire.ts';
import { listParameters } from '../batches/plan.ts';
import type { JobDependencies } from './dependencies.ts';

// The parameters that one run brings, from a hook or from whoever asks for it.

/** Refuses a value in a secret's place, and a call that would enter some of its own values beside a recording's. */
export async function requireParameters(
  deps: JobDependencies,
  account: Account,
  hire: HireRequest,
  given: string[],
): Promise<void> {
  const parameters = await listParameters(deps, { ...hire, payWith: 'wallet' }, account);
  const known = parameters.map(({ name }) => name);
  const unknown = given.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const choices = known.length > 0 ? `It has: ${known.join(', ')}` : 'It has none';
    throw invalidField(`params.${unknown}`, `the playbook has no such parameter. ${choices}.`);
  }
  const left = parameters.filter(({ name, otherwise }) => otherwise === 'default' && !given.includes(name));
  if (left.length === 0 || !hire.playbook) return;
  if (!(await deps.parse('parsePlaybook', hire.playbook)).playbook.recorded) return;
  const names = left.map(({ name }) => name);
  throw invalidField(
    `params.${names[0]}`,
    `the run would enter what the recording had for ${names.join(', ')}. ` +
      "Give each with the call, or save it among the job's own parameters.",
  );
}

/** Whether the steps before this one used a value that the run brought, and that the job itself does not have. */
export async function hasUsedOwnValue(
  deps: JobDependencies,
  { playbook: source, params }: Pick<HireRequest, 'playbook' | 'params'>,
  data: Params,
  step: number,
): Promise<boolean> {
  if (!source) return false;
  const { playbook, nodes } = await deps.parse('parsePlaybook', source);
  const usual = { ...playbook.params, ...params };
  const earlier = listNodes(nodes).filter(({ number, body }) => number < step && !body);
  return placeholdersIn(earlier.map((node) => node.step)).some(
    (name) => Object.hasOwn(data, name) && String(data[name]) !== String(usual[name]),
  );
}
