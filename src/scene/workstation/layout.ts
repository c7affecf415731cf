/** Sizes are in metres. The seat is near the origin and faces +Z, so the sitter's right hand is at -X. */
export const DESK = { top: 0.68, thickness: 0.04, edge: 0.28, depth: 0.72, width: 1.84, x: -0.08 } as const;
export const KEYS = { x: 0.02, y: DESK.top + 0.028, z: 0.43 } as const;
export const MOUSE = { x: -0.285, y: DESK.top + 0.036, z: 0.43 } as const;
/** The monitor is turned a little toward the usual camera. `width` and `height` bound a picture of any aspect. */
export const MONITOR = { x: -0.2, z: 0.78, bottom: DESK.top + 0.15, yaw: 0.2, width: 1.04, height: 0.66 } as const;
export const WALL_Z = 1.12;
export const FLOOR = { x: 0.08, z: 0.36, radius: 1.76 } as const;

export const PAINT = {
  wood: '#cf9460',
  darkWood: '#a96c42',
  cream: '#fff4e4',
  sand: '#f3d5b0',
  clay: '#e5896b',
  peach: '#ffd8bf',
  sage: '#8db8a2',
  teal: '#3f8a86',
  leaf: '#4c9c62',
  paleLeaf: '#7cc070',
  mustard: '#f2b743',
  ink: '#32344a',
  steel: '#8e8fa3',
} as const;
