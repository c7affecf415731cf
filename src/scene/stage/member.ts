import { Vector3 } from 'three';
import { messageOf } from '../../base/errors.ts';
import { Avatar } from '../avatar/avatar.ts';
import type { Desk } from '../avatar/pose.ts';
import type { AgentBus } from '../bus.ts';
import { createCharacter } from '../character/character.ts';
import { coloursOf } from '../character/colours.ts';
import { disposeTree } from '../viewer/disposal.ts';
import type { ModelSource } from '../viewer/model-loader.ts';
import type { Viewer } from '../viewer/viewer.ts';
import { Bubble } from './bubble.ts';

/** A member is one agent on a stage, with its avatar, bubble and bus. It starts as the default character. */
export class Member {
  readonly bus: AgentBus;
  /** @internal */
  readonly avatar: Avatar;
  readonly #viewer: Viewer;
  readonly #bubble: Bubble;
  readonly #stops: (() => void)[];
  readonly #crown = new Vector3();
  #loading: AbortController | undefined;

  /** @internal */
  constructor(viewer: Viewer, host: HTMLElement, bus: AgentBus, desk: Desk | undefined) {
    this.bus = bus;
    this.#viewer = viewer;
    this.avatar = new Avatar(bus, createCharacter(coloursOf(bus.agentId)), desk);
    this.#bubble = new Bubble(host);
    this.#stops = [
      bus.on('*', () => viewer.invalidate()),
      bus.on('speak', ({ payload }) => this.#bubble.show(payload.text, 'speech')),
      bus.on('think', ({ payload }) => this.#bubble.show(payload.thought ?? '', 'thought')),
    ];
  }

  /**
   * Changes into a model, or with `null` into the default character in the colours of the bus's agent. If the model
   * cannot be shown this rejects, and the last body stays. A later call aborts this one.
   */
  async wear(source: ModelSource | null): Promise<void> {
    this.#loading?.abort();
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    if (source === null) {
      disposeTree(this.avatar.wear(createCharacter(coloursOf(this.bus.agentId))));
      this.#viewer.invalidate();
      return;
    }
    const url = typeof source === 'string' ? source : 'files';
    this.bus.emit('load-start', { url });
    try {
      disposeTree(this.avatar.wear(await this.#viewer.read(source, signal)));
      this.bus.emit('load-end', { url });
    } catch (error) {
      this.bus.emit('load-end', { url, error: messageOf(error) });
      throw error;
    }
  }

  /** @internal */
  update(seconds: number, isStill: boolean): boolean {
    const { avatar } = this;
    const { camera, size, isSoftware } = this.#viewer;
    avatar.root.parent?.worldToLocal(avatar.user.copy(camera.position));
    // Without a GPU, breathing alone is not worth drawing frames for.
    const isMoving = avatar.update(seconds, isStill) && !(isSoftware && avatar.isCalm);
    if (!this.#bubble.isShown) return isMoving;
    const crown = avatar.headPoint(1, this.#crown).project(camera);
    // When the camera is in the avatar's seat, the bubble comes from the bottom of the picture.
    if (!avatar.root.visible) crown.set(-0.7, -1, 0);
    this.#bubble.update(seconds, crown, size);
    return true;
  }

  /** @internal */
  onClose(stop: () => void): void {
    this.#stops.push(stop);
  }

  /** @internal */
  close(): void {
    this.#loading?.abort();
    for (const stop of this.#stops) stop();
    this.avatar.close();
    this.#bubble.close();
    disposeTree(this.avatar.root);
  }
}
