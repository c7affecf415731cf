import type { Params, PlaybookSource } from '../../protocol/hire.ts';
import { REFERENCE } from './filling.ts';
import { bindSteps, chooseValues, type ReadyStep, type Values } from './params.ts';
import { listNodes, parsePlaybook } from './parse.ts';
import type { Step } from './playbook.ts';

/** A playbook that is checked and has its parameters filled in. It is plain data, so another thread can make it. */
export interface PreparedPlaybook {
  steps: ReadyStep[];
  values: Values;
  /** The playbook's name, or else its description. */
  purpose: string | undefined;
  /** The addresses that the playbook opens on the hosts that its author chose, and not a parameter's value. */
  ownUrls: string[];
  firstUrl: string | undefined;
  /** The names that its steps use and that are not parameters. */
  secrets: string[];
}

export interface PlaybookInput {
  source: PlaybookSource;
  params?: Params;
  /** Values of parameters that are only ever text, such as a spreadsheet's cells. They cannot name a secret. */
  data?: Params;
  /** The playbooks that it may call, by name. */
  saved?: Record<string, string>;
}

/** Throws `invalid_playbook`, or `invalid_request` for a parameter. */
export function preparePlaybook({ source, params, data = {}, saved }: PlaybookInput): PreparedPlaybook {
  const parsed = parsePlaybook(source);
  const { playbook } = parsed;
  const values = chooseValues(parsed, params, data);
  const steps = bindSteps(parsed, values, saved);
  const all = listNodes(steps);
  const first = all.find(({ step }) => step.type === 'navigate');
  const chosen = Object.fromEntries([...values].map(([name, { text, isData }]) => [name, isData ? null : text]));
  return {
    steps,
    values,
    purpose: playbook.name || playbook.description,
    ownUrls: listOwnUrls(steps, playbook.params ?? {}),
    firstUrl: first && hasHostBy(first, chosen) ? openedUrl(first.step) : undefined,
    secrets: [...new Set(all.flatMap(({ secrets }) => secrets))],
  };
}

/** Lists the saved playbooks that this one calls itself. */
export function listCalls(source: PlaybookSource): string[] {
  return listNodes(parsePlaybook(source).nodes).flatMap(({ step }) => (step.type === 'call' ? [step.playbook] : []));
}

function listOwnUrls(steps: ReadyStep[], defaults: Record<string, string | null>): string[] {
  return steps.flatMap((ready) => [
    ...(hasHostBy(ready, defaults) ? [openedUrl(ready.step) ?? ''] : []),
    ...listOwnUrls([...(ready.body ?? []), ...(ready.otherwise ?? [])], ready.defaults ?? defaults),
  ]);
}

function openedUrl(step: Step): string | undefined {
  return step.type === 'navigate' ? step.url : undefined;
}

/** Whether a step opens the host that it would open with only these values. */
function hasHostBy({ step, template }: ReadyStep, values: Record<string, string | null>): boolean {
  const byThese = openedUrl(template)?.replace(REFERENCE, (_, name: string) => values[name] ?? '');
  const hostOf = (url = ''): string | undefined => (URL.parse(url) ?? URL.parse(`https://${url}`))?.host;
  const host = hostOf(openedUrl(step));
  return Boolean(host) && host === hostOf(byThese);
}
