import { AgentComputerError } from '../../base/errors.ts';
import { isRecord } from '../../base/json.ts';
import { loadYaml } from '../../guard/bounded-yaml.ts';
import { isRedacted } from '../../guard/redact-addresses.ts';
import type { Action } from '../../protocol/action.ts';
import type { SessionEvent } from '../../protocol/event.ts';
import { placeholdersIn } from './params.ts';
import { MAX_PARAM_CHARS, MAX_PARAMS, MAX_STEPS, type Playbook } from './playbook.ts';

const PERSONS_PART = 'A person took over here when this was recorded. Do their part, then hand back.';

/** Builds a playbook from the actions that worked in a session. Throws `conflict` if they cannot be replayed. */
export function exportPlaybook(
  events: SessionEvent[],
  { startUrl, task }: { startUrl?: string | null; task?: string | null } = {},
): Playbook {
  const actions = listRecordedActions(events);
  if (startUrl && !navigatesTo(actions[0], startUrl)) actions.unshift({ type: 'navigate', url: startUrl });
  if (actions.length === 0) throw cannotExport('no action has succeeded in it yet');
  if (actions.length > MAX_STEPS) throw cannotExport(`it has more than ${MAX_STEPS} actions`);

  const secrets = new Set(placeholdersIn(actions));
  const params = new Map<string, string | null>();
  /** Returns the placeholder. Equal values share a parameter, and one with no default is never shared. */
  function addParam(stem: string, value: string | null): string {
    const isTaken = (name: string): boolean =>
      secrets.has(name) || (params.has(name) && (value === null || params.get(name) !== value));
    let name = stem;
    for (let suffix = 2; isTaken(name); suffix++) name = `${stem}_${suffix}`;
    params.set(name, value);
    return `{{${name}}}`;
  }
  const steps = actions.map((action) => {
    // The log has lost the credentials of this address, so whoever replays it must give it again.
    if ('url' in action && isRedacted(action.url ?? '')) return { ...action, url: addParam('address', null) };
    if (action.type !== 'type') return action;
    const stem = paramName(action.target?.name ?? '');
    if (isRedacted(action.text)) return { ...action, text: addParam(stem, null) };
    return isPlainValue(action.text) && params.size < MAX_PARAMS
      ? { ...action, text: addParam(stem, action.text) }
      : action;
  });
  return {
    ...(task ? { description: task } : {}),
    ...(params.size > 0 ? { params: Object.fromEntries(params) } : {}),
    steps,
  };
}

export function formatPlaybook(playbook: Playbook): string {
  const yaml = loadYaml();
  const document = new yaml.Document(playbook, { aliasDuplicateObjects: false });
  yaml.visit(document, {
    Pair(_, { key, value }) {
      if (!yaml.isScalar(key) || !yaml.isCollection(value)) return;
      value.flow = key.value !== 'steps' && key.value !== 'params';
    },
    Scalar(_, scalar) {
      // The parser reads "nUll" as null too, and turns a raw carriage return into a new line.
      if (typeof scalar.value === 'string' && /^null$|\p{Cc}|\uFEFF/iu.test(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

/** A person's input is never logged, so it becomes one request for a person. */
function listRecordedActions(events: SessionEvent[]): Action[] {
  const actions: Action[] = [];
  for (const event of events) {
    if (event.kind !== 'action' || !event.ok) continue;
    const last = actions.at(-1);
    if (!event.action) {
      if (event.actor.kind !== 'person') throw cannotExport('it was driven over CDP, whose steps cannot be replayed');
      if (last?.type !== 'ask_human') actions.push({ type: 'ask_human', reason: PERSONS_PART });
      continue;
    }
    if (usesRef(event.action)) throw cannotExport(`"${event.summary}" has no target that would outlast its page`);
    if (event.action.type === 'ask_human' && last?.type === 'ask_human' && last.reason === PERSONS_PART) actions.pop();
    actions.push(event.action);
  }
  return actions;
}

function navigatesTo(action: Action | undefined, url: string): boolean {
  const canonical = (text: string): string => (URL.canParse(text) ? new URL(text).href : text);
  return action?.type === 'navigate' && canonical(action.url) === canonical(url);
}

function usesRef(action: Action): boolean {
  // A pointer is the action itself, or one of its fields, as in a drag.
  return [action, ...Object.values(action)].some((pointer) => isRecord(pointer) && pointer.ref !== undefined);
}

function isPlainValue(text: string): boolean {
  return text !== '' && text.length <= MAX_PARAM_CHARS && placeholdersIn(text).length === 0;
}

function paramName(label: string): string {
  const words = label
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z][a-z\d]*/g) ?? ['text'];
  return words.slice(0, 4).join('_').slice(0, 50);
}

function cannotExport(reason: string): AgentComputerError {
  return new AgentComputerError('conflict', `This session cannot be made into a playbook: ${reason}.`);
}
