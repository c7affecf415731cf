import { isGoodNews } from '../../../guard/app-news.ts';
import type { Trace } from '../../../protocol/trace.ts';
import { chooseNews, listTexts } from '../../browser/observation/page-texts.ts';
import type { SurfaceAction } from '../../gate/surface.ts';
import type { ActionContext } from './act.ts';
import type { Baseline } from './effects.ts';

/** Notes what an action used and what it brought up, which is what an export needs for its anchors and checks. */
export async function traceAction(
  { observer, scrub, run, sighted }: ActionContext,
  action: SurfaceAction,
  baseline: Baseline | undefined,
  hasEntries: boolean,
): Promise<Trace> {
  const role = sighted.at?.target.role ?? '';
  const isEnter =
    action.type === 'type' ? action.text.endsWith('\n') : action.type === 'press' && /enter/i.test(action.keys);
  const isClick = action.type === 'click' && /^(button|link)$/.test(role);
  if (!baseline || !(isEnter || isClick)) return sighted;
  const view = await observer.read(run.signal);
  const lines = chooseNews(listTexts(view.lines, scrub), listTexts(baseline.view.lines, scrub));
  // A desktop's requests cannot be read, so a submit is known by its form or by its confirmation.
  const isSubmit = (hasEntries && role === 'button') || (role !== 'link' && lines.some(isGoodNews));
  return isSubmit ? { ...sighted, after: { alerts: [], errors: [], lines } } : sighted;
}
