import { PLACEHOLDER } from '../../base/text.ts';
import type { Params, PlaybookSource } from '../../protocol/hire.ts';
import { bindParams, type ReadyStep } from './params.ts';
import { parsePlaybook } from './parse.ts';
import type { Playbook, Step } from './playbook.ts';

/** A playbook that is checked and has its parameters filled in. It is plain data, so another thread can make it. */
export interface PreparedPlaybook {
  steps: ReadyStep[];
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
}

/** Throws `invalid_playbook`, or `invalid_request` for a parameter. */
export function preparePlaybook({ source, params, data }: PlaybookInput): PreparedPlaybook {
  const parsed = parsePlaybook(source);
  const { playbook } = parsed;
  const steps = bindParams(parsed, params, data);
  const opened = steps.map(({ step }) => openedUrl(step));
  return {
    steps,
    purpose: playbook.name || playbook.description,
    ownUrls: opened.filter((url, index): url is string => hasOwnHost(url, playbook.steps[index], playbook)),
    firstUrl: opened.find((url) => url !== undefined),
    secrets: [...new Set(steps.flatMap(({ secrets }) => secrets))],
  };
}

function openedUrl(step: Step | undefined): string | undefined {
  return step?.type === 'navigate' ? step.url : undefined;
}

function hasOwnHost(url: string | undefined, template: Step | undefined, { params = {} }: Playbook): boolean {
  const byDefault = openedUrl(template)?.replace(PLACEHOLDER, (_, name: string) => params[name] ?? '');
  const host = url && URL.parse(url)?.host;
  return Boolean(host) && host === URL.parse(byDefault ?? '')?.host;
}
