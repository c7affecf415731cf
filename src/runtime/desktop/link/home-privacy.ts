import type { TakeoverPrivacy } from '../../gate/takeover-privacy.ts';

const MAX_REMEMBERED = 10_000;

/** Decides which names in a desktop's home come from a takeover, by when each was first seen. */
export class HomePrivacy {
  readonly #privacy: TakeoverPrivacy;
  readonly #judged = new Map<string, boolean>();
  #isPersonDownloading = false;
  #needsFullListing = false;

  constructor(privacy: TakeoverPrivacy) {
    this.#privacy = privacy;
  }

  /** Until the whole home has been listed, any new name may be the person's, even if an agent has acted since. */
  personLeft(): void {
    this.#needsFullListing = true;
  }

  /** Call this before asking the guest for its files, and pass the guest's answer to the returned function. */
  beginListing(): (names: string[], isDownloading: boolean, isWhole: boolean) => void {
    const wasOwed = this.#needsFullListing;
    const wasPerson = wasOwed || this.#privacy.mayBePerson;
    return (names, isDownloading, isWhole) => {
      const isPerson = wasPerson || this.#privacy.mayBePerson || this.#isPersonDownloading;
      // Chromium gives a download its real name only once it is complete.
      this.#isPersonDownloading = isPerson && isDownloading;
      if (wasOwed && isWhole) this.#needsFullListing = false;
      for (const name of names) {
        if (!this.#judged.has(name) && this.#judged.size < MAX_REMEMBERED) {
          this.#judged.set(name, isPerson);
        }
      }
    };
  }

  /** A name that could not be judged counts as private. */
  isPrivate(name: string): boolean {
    return this.#judged.get(name) ?? true;
  }
}
