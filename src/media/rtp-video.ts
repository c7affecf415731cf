import { randomInt } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { type RTCRtpSender, RtpHeader, RtpPacket, TransportWideCC } from 'werift';
import { LinkWatch, type VideoSize } from '../base/link-watch.ts';
import { anySignal } from '../base/waiting.ts';
import { ArrivalReports } from './arrival-reports.ts';
import type { Packet, VideoViewer } from './video-viewer.ts';

/** With every header added, a packet fits the 1,280 bytes that any network path carries. */
const PAYLOAD_BYTES = 1150;
const PACKETS_PER_YIELD = 16;

export type JoinVideo = (size: VideoSize, signal: AbortSignal) => VideoViewer;

/** Sends a session's video to one WebRTC receiver, in the size that its link can carry. */
export class RtpVideo {
  readonly #sender: RTCRtpSender;
  readonly #delayId: number;
  readonly #link = new LinkWatch();
  readonly #reports = new ArrivalReports(this.#link);
  #playing: { size: VideoSize; viewer: VideoViewer; leaving: AbortController } | undefined;
  #sequenceNumber = randomInt(2 ** 15);
  #pictureId = 0;
  #ts = 0;

  /** `delayId` is the number that the answer gave the playout-delay extension, if any. */
  constructor(sender: RTCRtpSender, delayId: number) {
    this.#sender = sender;
    this.#delayId = delayId;
    sender.onPictureLossIndication.subscribe(() => this.#playing?.viewer.reportLoss());
    sender.onRtcp.subscribe((packet) => {
      if (!('feedback' in packet && packet.feedback instanceof TransportWideCC)) return;
      this.#reports.read(packet.feedback);
      if (this.#playing?.size !== this.#link.size) this.#playing?.leaving.abort();
    });
  }

  /** Resolves once the video has ended or the signal has aborted. */
  async play(join: JoinVideo, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const { size } = this.#link;
      const leaving = new AbortController();
      const staying = anySignal(signal, leaving.signal);
      const viewer = join(size, staying);
      this.#playing = { size, viewer, leaving };
      for (let packet = await viewer.next(staying); packet; packet = await viewer.next(staying)) {
        await this.#send(packet);
      }
      if (!leaving.signal.aborted) return;
      // This empties werift's store of sent packets. Resending what was lost would hold up the other video.
      this.#sender.replaceRTP(this.#position());
    }
  }

  #position(): Pick<RtpHeader, 'sequenceNumber' | 'timestamp'> {
    return { sequenceNumber: this.#sequenceNumber % 2 ** 16, timestamp: (this.#ts * 90) % 2 ** 32 };
  }

  async #send(packet: Packet): Promise<void> {
    this.#ts = Math.max(this.#ts + 1, packet.ts);
    const payloads = payloadsOf(packet, this.#pictureId++ % 2 ** 15);
    for (const [index, payload] of payloads.entries()) {
      // A playout delay of zero tells the receiver to show each frame as it arrives, with no jitter buffer.
      const extensions = this.#delayId ? [{ id: this.#delayId, payload: Buffer.alloc(3) }] : [];
      const marker = index === payloads.length - 1;
      this.#sequenceNumber++;
      this.#reports.noteSent(this.#sender.dtlsTransport.transportSequenceNumber + 1, payload.length);
      await this.#sender.sendRtp(new RtpPacket(new RtpHeader({ ...this.#position(), marker, extensions }), payload));
      // Yields to the event loop, so that sending a key frame to many viewers does not block the process.
      if (index % PACKETS_PER_YIELD === PACKETS_PER_YIELD - 1) await setImmediate();
    }
  }
}

/** RFC 7741, section 4.2: each part follows a descriptor, here with a 15-bit picture ID. */
function payloadsOf({ data }: Packet, pictureId: number): Buffer[] {
  return Array.from({ length: Math.ceil(data.length / PAYLOAD_BYTES) }, (_, index) => {
    const descriptor = Buffer.from([index === 0 ? 0x90 : 0x80, 0x80, 0x80 | (pictureId >> 8), pictureId & 0xff]);
    return Buffer.concat([descriptor, data.subarray(index * PAYLOAD_BYTES, (index + 1) * PAYLOAD_BYTES)]);
  });
}
