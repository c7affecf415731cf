export interface Colours {
  top: string;
  trim: string;
  trousers: string;
  shell: string;
  /** The eyes and mouth have this colour. */
  glow: string;
}

// The colours are chosen in sets, because hues drawn at random clash.
const OUTFITS = [
  ['#6570ee', '#ffb84d', '#414878'],
  ['#f0644e', '#ffd98a', '#544a72'],
  ['#14a394', '#ff9770', '#386072'],
  ['#f5ac2e', '#3d7fd9', '#485a84'],
  ['#ec6aa0', '#7fe0cf', '#63477e'],
  ['#3c9be8', '#ff8577', '#395584'],
  ['#8f62dd', '#ffd15c', '#4b4078'],
  ['#5fae4e', '#ffe08a', '#566052'],
  ['#d6453f', '#58c7d9', '#484d63'],
  ['#35406b', '#ff8f5a', '#b9855a'],
] as const;
const SHELLS = ['#fff6ea', '#eef3ff', '#ffeee8'] as const;
const GLOWS = ['#8ff3ff', '#a5ffd2', '#ffe79b', '#ffc4ec'] as const;

/** The same name always gives the same colours. The default agent has the first set. */
export function coloursOf(agentId = 'default'): Colours {
  let hash = 0;
  if (agentId !== 'default') {
    for (const character of agentId) hash = Math.imul(hash ^ (character.codePointAt(0) ?? 0), 0x9e3779b1) >>> 1;
  }
  const pick = <Item>(items: readonly Item[], shift: number) => items[(hash >>> shift) % items.length] as Item;
  const [top, trim, trousers] = pick(OUTFITS, 8);
  return { top, trim, trousers, shell: pick(SHELLS, 14), glow: pick(GLOWS, 20) };
}
