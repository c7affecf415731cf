export interface Picture {
  mediaType: 'image/jpeg' | 'image/png';
  bytes: Uint8Array;
  /** The size is in the coordinates that actions use. */
  width: number;
  height: number;
}

/** A size in the coordinates that actions use. */
export interface Screen {
  width: number;
  height: number;
}

export interface Frame extends Picture {
  ts: number;
}
