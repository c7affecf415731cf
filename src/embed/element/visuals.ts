import { LAYOUT } from './layout-style.ts';
import { PANELS } from './panel-style.ts';
import { THEME } from './theme-style.ts';

export const VISUALS = THEME + LAYOUT + PANELS;
