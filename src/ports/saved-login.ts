import type { Obstacle } from '../protocol/observation.ts';

export interface SignInSighting {
  url: string;
  /** The address that the driver wanted, if it got the sign-in page in its place. */
  wantedUrl: string | undefined;
  /** Whether the driver itself asked for the sign-in page, which many sites show even to whoever is signed in. */
  wasAskedFor: boolean;
  /** Whether it asks only for a one-time code, as a site may also do to confirm a payment. */
  asksForCode: boolean;
}

/** Follows whether the saved login that a computer began with still works. */
export interface LoginWatch {
  /** Says what a sign-in page means, and changes nothing. */
  judge(sighting: SignInSighting): Obstacle | undefined;
  /** Called for each page that is reported: with nothing if it is no sign-in page. */
  notePage(sighting: SignInSighting | undefined): void;
}
