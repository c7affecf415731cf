export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export function boxOf([x = 0, y = 0, width = 0, height = 0]: number[]): Box {
  return { left: x, top: y, right: x + width, bottom: y + height };
}

export function moved({ left, top, right, bottom }: Box, x: number, y: number): Box {
  return { left: left + x, top: top + y, right: right + x, bottom: bottom + y };
}

export function scaled({ left, top, right, bottom }: Box, by: number): Box {
  return { left: left * by, top: top * by, right: right * by, bottom: bottom * by };
}

export function grown({ left, top, right, bottom }: Box, by: number): Box {
  return { left: left - by, top: top - by, right: right + by, bottom: bottom + by };
}

/** A box that lies outside is flattened against the edge, so that the result still tells on which side it lies. */
export function clipped(box: Box, { left, top, right, bottom }: Box): Box {
  const x = (at: number): number => Math.min(right, Math.max(left, at));
  const y = (at: number): number => Math.min(bottom, Math.max(top, at));
  return { left: x(box.left), top: y(box.top), right: x(box.right), bottom: y(box.bottom) };
}

export function hasArea({ left, top, right, bottom }: Box): boolean {
  return right > left && bottom > top;
}
