import type { Inspector, TargetMatches } from '../../ports/inspection.ts';
import { type Target, targetInWords } from '../../protocol/action.ts';
import type { Anchor } from '../../protocol/trace.ts';
import type { BrowserContext } from './actions/act.ts';
import { readAlerts } from './observation/alerts.ts';
import { findDoubt } from './observation/anchor-doubts.ts';
import { describeAround, findNamed, narrow } from './observation/anchor-matching.ts';
import { shownName } from './observation/element-text.ts';
import type { PageIndex } from './observation/page-index.ts';
import { listTexts } from './observation/page-texts.ts';
import type { ViewElement, ViewLine } from './observation/page-view.ts';
import { matchesOf } from './observation/targets.ts';
import { isChecked } from './observation/tick-state.ts';
import { findLinesWith, isWholeRunOf, linesAroundWords } from './observation/word-targets.ts';

export function createInspector({ browser, observer, scrub }: BrowserContext): Inspector {
  function found(page: PageIndex, element: ViewElement): TargetMatches {
    const ref = observer.refs.assignRef(page.sightingOf(element));
    const state = element.states?.find((each) => /^(checked|unchecked|mixed)$/.test(each));
    const value = element.value === undefined ? state : scrub(element.value);
    const shown = { ref, name: shownName(element, scrub), isChecked: isChecked(element) };
    return { count: 1, element: { ...shown, ...(value !== undefined && { value }) } };
  }

  function findElement(page: PageIndex, target: Target, anchor: Anchor): TargetMatches {
    const named = findNamed(page, target, anchor.dialog === true, scrub);
    const matches = narrow(page, named, target.within, anchor);
    const element = matches[target.nth ?? 0];
    const doubt = findDoubt(target, anchor, matches.length, () =>
      element ? describeAround(page, element, matches) : [],
    );
    if (doubt) return doubt;
    if (element) return found(page, element);
    const { recorded = [] } = anchor;
    const hasNamesake = narrow(page, named, target.within, { ...anchor, recorded: [] }).length > 0;
    if (recorded.length < 2 || !hasNamesake) return { count: 0 };
    return {
      count: 0,
      problem: `the ${targetInWords(target)} is in a record that reads otherwise than the recorded one`,
    };
  }

  function findWords(page: PageIndex, target: Target, anchor: Anchor): TargetMatches {
    const lines = findLinesWith(page, target, scrub);
    const around = (): string[] => linesAroundWords(page, lines[target.nth ?? 0], scrub);
    return findDoubt(target, anchor, lines.length, around) ?? { count: Math.min(lines.length, 1) };
  }

  function findLoosely(page: PageIndex, target: Target): TargetMatches {
    const matches = matchesOf(page.elements, target, scrub, (each) => page.textsAround(each));
    const seen = matches.filter(({ states }) => !states?.includes('unseen'));
    const element = seen[target.nth ?? 0];
    if (element) return { ...found(page, element), count: seen.length };
    const lines = /^(text|any)$/.test(target.role) ? findLinesWith(page, target, scrub) : [];
    const isWhole = (line: ViewLine): boolean => target.role === 'text' || isWholeRunOf(line, target.name, scrub);
    return { count: Math.max(0, lines.filter(isWhole).length - (target.nth ?? 0)) };
  }

  return {
    readAlerts: async (signal) => readAlerts(await browser.activeTab(signal), scrub, signal),
    async readWording(signal) {
      const tab = await browser.activeTab(signal);
      if (tab.blockedBy()) return undefined;
      return { place: scrub(tab.url), texts: listTexts((await observer.current(tab, signal)).view.lines, scrub) };
    },
    async findTarget(target, anchor, signal) {
      const page = await observer.fresh(await browser.activeTab(signal), signal);
      if (!anchor) return findLoosely(page, target);
      return target.role === 'text' ? findWords(page, target, anchor) : findElement(page, target, anchor);
    },
  };
}
