import { mayActOnRecord, namesDeed } from '../../../guard/acting-links.ts';
import { loadYaml } from '../../../guard/bounded-yaml.ts';
import { isRedacted } from '../../../guard/redact-addresses.ts';
import { type Action, type Pointer, targetInWords } from '../../../protocol/action.ts';
import type { SessionEvent } from '../../../protocol/event.ts';
import { placeholdersIn } from '../params.ts';
import { type ActionStep, MAX_PARAM_CHARS, MAX_STEPS, type Playbook, type Step } from '../playbook.ts';
import { type Anchored, Anchoring } from './anchoring.ts';
import { writeCheck } from './checks.ts';
import { dropDetours } from './detours.ts';
import { ParamNames } from './param-names.ts';
import { cannotExport, listRecorded, type Recorded } from './recording.ts';

/** These act on one element. The others only point at a part of the page, which no record should narrow. */
const ANCHORED_TYPES = /^(click|hover|type|select|upload|drag)$/;

/** Builds a playbook from the actions that worked in a session. Throws `conflict` if they cannot be replayed. */
export function exportPlaybook(
  events: SessionEvent[],
  { startUrl, task }: { startUrl?: string | null; task?: string | null } = {},
): Playbook {
  const all = listRecorded(events);
  if (startUrl && !navigatesTo(all[0]?.action, startUrl)) all.unshift({ action: { type: 'navigate', url: startUrl } });
  if (all.length === 0) throw cannotExport('no action has succeeded in it yet');
  if (all.length > MAX_STEPS) throw cannotExport(`it has more than ${MAX_STEPS} actions`);

  const recorded = dropDetours(all);
  const params = new ParamNames(placeholdersIn(recorded.map(({ action }) => action)));
  const anchoring = new Anchoring(
    params,
    recorded.flatMap(({ trace }) => trace?.at ?? []),
  );
  let hasEntries = false;
  const steps = recorded.flatMap((each, index): Step[] => {
    const { trace } = each;
    const checked = trace?.at?.checked;
    // The space bar on a box is a click on it.
    const action: Action = checked === undefined ? each.action : { type: 'click', target: trace?.at?.target };
    if (action.type === 'navigate') anchoring.noteNewAddress();
    hasEntries ||= action.type === 'type' || action.type === 'select';
    const at = trace?.at && ANCHORED_TYPES.test(action.type) ? anchoring.write(trace.at) : undefined;
    if (!at && ANCHORED_TYPES.test(action.type) && 'target' in action && action.target?.nth !== undefined)
      throw cannotExport(`its log tells ${targetInWords(action.target)} by position alone. Record it again`);
    const dropAt = trace?.dropAt && anchoring.write(trace.dropAt);
    const step = {
      ...pointAt(withParams({ action, trace }, params, anchoring), at, dropAt),
      ...(checked !== undefined && { checked }),
      ...chooseOptions(recorded, index),
    };
    if (trace?.after) anchoring.noteSubmit();
    // What a submit did shows only once the browser's dialog that it opened is answered.
    const isLast = !step.optional && recorded[index + 1]?.action.type !== 'dialog';
    const isEntry = hasEntries || !recorded.slice(index + 1).some((later) => later.trace?.at);
    const check = trace && isLast ? writeCheck(trace, at, params, isEntry) : undefined;
    if (check) hasEntries = false;
    return check ? [step, check] : [step];
  });
  if (steps.length > MAX_STEPS) throw cannotExport(`with its checks it has more than ${MAX_STEPS} steps`);
  return {
    ...(task ? { description: task } : {}),
    ...(params.defaults.size > 0 ? { recorded: true, params: Object.fromEntries(params.defaults) } : {}),
    steps,
  };
}

function pointAt(action: Action, at: Anchored | undefined, dropAt: Anchored | undefined): ActionStep {
  if (action.type === 'drag') {
    const from = at && { from: { target: at.target }, anchor: at.anchor };
    return { ...action, ...from, ...(dropAt && { to: { target: dropAt.target }, dropAnchor: dropAt.anchor }) };
  }
  if (!at) return action;
  const { type, x: _x, y: _y, target: _target, ...rest } = action as Action & Pointer;
  return { type, target: at.target, ...rest, anchor: at.anchor } as ActionStep;
}

function withParams({ action, trace }: Recorded, params: ParamNames, anchoring: Anchoring): Action {
  // The log has lost the credentials of this address, so whoever replays it must give it again.
  if ('url' in action && isRedacted(action.url ?? '')) return { ...action, url: params.add('address', null) };
  if (action.type === 'wait' && action.text) return { ...action, text: params.follow(action.text) };
  if (action.type !== 'type' && action.type !== 'select') return action;
  const { name = '', within = '' } = trace?.at?.target ?? action.target ?? {};
  // A field in a form's table is named by its row and column, and the row is its label.
  const isLabelled = trace?.at && within !== '' && anchoring.isLabel(trace.at) && !within.startsWith('~');
  const label = !isLabelled ? name : name === '' || name.startsWith(within) ? within : `${within} ${name}`;
  const isPlain = (text: string): boolean =>
    text !== '' && text.length <= MAX_PARAM_CHARS && placeholdersIn(text).length === 0 && !params.isFull;
  if (action.type === 'select') {
    const [value = '', ...others] = action.values;
    // Only a list that was sighted is known by its label.
    return trace?.at && others.length === 0 && isPlain(value)
      ? { ...action, values: [params.add(label, value)] }
      : action;
  }
  if (isRedacted(action.text)) return { ...action, text: params.add(label, null) };
  // A final new line is the Enter that sends the form, and no part of the value.
  const [value, enter] = /^[^\r\n]+\n$/.test(action.text) ? [action.text.slice(0, -1), '\n'] : [action.text, ''];
  return isPlain(value) ? { ...action, text: params.add(label, value) + enter } : action;
}

function chooseOptions(recorded: Recorded[], index: number): Pick<ActionStep, 'optional' | 'submit'> {
  const { action, trace } = recorded[index] as Recorded;
  // What a desktop sent cannot be read, so none of its clicks is known to be harmless.
  if (action.type !== 'click' || !trace?.at || !trace.pages) return {};
  const [before, next] = [recorded[index - 1], recorded[index + 1]];
  // A dialog in which something was done belongs to the job.
  const isUsed = before?.trace?.at?.anchor.dialog && !before.trace.at.isNotice;
  if (trace.at.isNotice && trace.at.kind !== 'record' && !isUsed) return { optional: true, submit: false };
  const isLink = /^(link|tab)$/.test(trace.at.target.role);
  if (trace.sent === 'write') return isLink ? { submit: true } : {};
  const opensForm = !trace.after && (next?.action.type === 'type' || next?.action.type === 'select');
  const { target, kind } = trace.at;
  const mayAct = trace.sent === 'read' && (namesDeed(target) || (kind === 'record' && mayActOnRecord(target)));
  return (isLink && !mayAct) || (opensForm && !namesDeed(target)) ? { submit: false } : {};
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

function navigatesTo(action: Action | undefined, url: string): boolean {
  const canonical = (text: string): string => (URL.canParse(text) ? new URL(text).href : text);
  return action?.type === 'navigate' && canonical(action.url) === canonical(url);
}
