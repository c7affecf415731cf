import { type ActionOf, hasPointer } from '../../../protocol/action.ts';
import type { Focus } from '../focus.ts';
import { failure } from '../interruption.ts';
import { type Key, parseChord } from '../keys.ts';
import { sight } from '../observation/anchor-writing.ts';
import { type ActionContext, ask, askIfThere, type BrowserHandlers, eventually, watch } from './act.ts';
import { askAbout, obstacleError, reachField, type Subject } from './aiming.ts';
import { chooseInSelect } from './choosing.ts';
import { addToEditor, replaceInEditor } from './editor-typing.ts';
import { clearField, enterText, readFocus, reportAcceptance, takesText } from './keying.ts';
import { clickOn } from './mouse-actions.ts';
import { locateAndRecord } from './pointing.ts';
import { slideTo } from './sliding.ts';
import { expectTick } from './ticking.ts';
import { noteBeforeTyping } from './typed-values.ts';
import { guardTyping, needsPerson, PASSWORD_PLACEHOLDER, revealText } from './typing-guards.ts';

/** A field that a click reveals may get the focus only after a redraw. */
const OPEN_MS = 250;

async function type(act: ActionContext, action: ActionOf<'type'>): Promise<void> {
  if (!hasPointer(action)) return typeAtFocus(act, action.text);
  const subject = await locateAndRecord(act, action);
  const { document } = subject;
  const field = await askAbout(act, subject, document.call('fieldAt', subject.id));
  if (!field) throw obstacleError(act, subject, { obstacle: 'gone' });
  if (field.kind === 'select') return chooseInSelect(act, subject, field, [action.text]);
  if (field.kind === 'file') throw failure(`${subject.label} takes files. Use the upload action.`);
  if (field.kind === 'picker') return setPicker(act, subject, { document, field }, action.text);
  if (field.isSlider) return slideTo(act, { ...subject, id: field.id }, action.text);
  if (takesText(field)) {
    guardTyping(act, action.text, field);
    await reachField(act, subject);
    return replace(act, subject, { document, field }, action.text);
  }
  // Some editors and cells show their real field only once they are clicked.
  if (!field.mayOpen) throw failure(`${subject.label} does not take text. Point at a text field.`);
  const earlier = await readFocus(act);
  await clickOn(act, subject);
  let focus = earlier;
  const hasOpened = await eventually(act, OPEN_MS, async () => {
    focus = await readFocus(act);
    return takesText(focus.field) && (focus.field.id !== earlier.field.id || focus.document !== earlier.document);
  });
  if (hasOpened) return replace(act, subject, focus, action.text);
  if (!subject.point && !focus.field.takesKeys) throw failure(`${subject.label} was clicked, but does not take text.`);
  await typeAtFocus(act, action.text);
}

async function typeAtFocus(act: ActionContext, text: string): Promise<void> {
  const focus = await readFocus(act);
  const { field, document } = focus;
  if (act.run.actor.kind !== 'person' && field.kind === 'other' && !field.takesKeys) {
    throw failure(
      'No field has the focus, so the text would go nowhere. Point at a field, or use press for single keys.',
    );
  }
  const obstacle = takesText(field) ? await ask(act, document.call('noteContent', field.id)) : undefined;
  const label = 'The field that has the focus';
  if (obstacle) throw obstacleError(act, { label }, obstacle);
  const isEditor = field.isEditor || field.isCodeEditor;
  if (act.run.actor.kind !== 'person' && takesText(field) && !isEditor) await sightEmptyField(act, focus);
  await ask(act, Promise.all([watch(act, document), noteBeforeTyping(act, focus)]));
  // A person's keys arrive one by one, and the editor should complete and indent for them as it always does.
  if (isEditor && (act.run.actor.kind !== 'person' || /.\n|\n./s.test(text)))
    return addToEditor(act, focus, text, label);
  const { acceptance } = await enterText(act, focus, text, { label, isWhole: false, pace: 'quick' });
  reportAcceptance(act, label, acceptance);
}

/** The focus got here by position, as with Tab. Typing into an empty field can be replayed by its name instead. */
async function sightEmptyField(act: ActionContext, { document, field }: Focus): Promise<void> {
  const page = await act.observer.fresh(act.tab, act.run.signal);
  const element = page.find({ document, id: field.id });
  act.observer.beforeAction = page;
  if (element && !element.value) act.sighted.at ??= sight(page, element, act.scrub);
}

async function setPicker(
  act: ActionContext,
  subject: Subject,
  { document, field }: Focus,
  text: string,
): Promise<void> {
  const value = revealText(act, text, field);
  await reachField(act, subject);
  await askAbout(act, subject, watch(act, document));
  await act.run.mayInput();
  const outcome = await askIfThere(act, document.call('setPicker', field.id, value));
  if (outcome && 'obstacle' in outcome) throw obstacleError(act, subject, outcome);
  if (outcome?.wants) throw failure(`${subject.label} takes ${outcome.wants}.`);
  if (outcome?.isUndone) throw failure(`${subject.label} did not keep that value: the page changed it.`);
  if (value !== text) await askIfThere(act, document.markSecret(field.id, text));
}

async function replace(act: ActionContext, subject: Subject, focus: Focus, text: string): Promise<void> {
  guardTyping(act, text, focus.field);
  await askAbout(act, subject, Promise.all([watch(act, focus.document), noteBeforeTyping(act, focus)]));
  if (focus.field.isEditor || focus.field.isCodeEditor) return replaceInEditor(act, subject, focus, text);
  const { label } = subject;
  const cleared = await clearField(act, subject, focus, text);
  let typed = await enterText(act, cleared, text, { label, isWhole: true, pace: 'quick' });
  if (typed.retry) {
    const again = await clearField(act, subject, typed.retry.focus, text);
    typed = await enterText(act, again, text, { label, isWhole: true, pace: typed.retry.pace });
  }
  reportAcceptance(act, label, typed.acceptance);
}

async function press(act: ActionContext, { keys: chord }: ActionOf<'press'>): Promise<void> {
  const keys = parseChord(chord);
  const { document, field } = await readFocus(act);
  const { key, text } = keys.at(-1) as Key;
  const isShortcut = keys.some((each) => each.key === 'Control' || each.key === 'Meta');
  const isPaste = isShortcut ? /^v$/i.test(key) : key === 'Insert';
  const isCopy = isShortcut ? /^([cx]|Insert)$/i.test(key) : key === 'Delete' && keys.length > 1;
  const { kind } = act.run.actor;
  if (field.isPassword && (isPaste || (!isShortcut && text !== undefined && key !== 'Enter'))) {
    act.run.durable = { type: 'type', text: PASSWORD_PLACEHOLDER };
    if (kind === 'agent') throw needsPerson(act);
  }
  if (field.holdsSecret && isCopy && kind !== 'person')
    throw failure('This field holds a secret, which cannot be copied.');
  if (keys.length === 1 && key === ' ')
    await expectTick(act, { document, id: field.id, label: 'The box that has the focus', pointer: {} });
  await ask(act, watch(act, document));
  await act.run.mayInput();
  await act.input.press(act.tab, keys);
}

export const TYPING_HANDLERS = { type: { run: type }, press: { run: press } } satisfies Partial<BrowserHandlers>;
