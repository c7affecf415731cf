import { RunLengthChunk, type TransportWideCC } from 'werift';
import type { LinkWatch } from '../base/link-watch.ts';

const REFERENCE_UNIT_MS = 64;
/** This divides the 65,536 sequence numbers, and holds several seconds of packets. */
const REMEMBERED = 4096;
/** A link with a short queue loses packets before it delays them. One such report may be chance. */
const HEAVY_LOSS = { share: 0.25, packets: 3, reports: 2 };

/** Tells a link's watch what a WebRTC receiver reports of each packet, by transport-wide congestion control. */
export class ArrivalReports {
  readonly #link: LinkWatch;
  readonly #sent: { at: number; bytes: number }[] = [];
  #lossyReports = 0;

  constructor(link: LinkWatch) {
    this.#link = link;
  }

  noteSent(sequenceNumber: number, bytes: number): void {
    this.#sent[sequenceNumber % REMEMBERED] = { at: performance.now(), bytes };
  }

  /** werift's own `packetResults` skips every chunk that is not a run, so the chunks are read here. */
  read({ baseSequenceNumber, packetStatusCount, packetChunks, recvDeltas, referenceTime }: TransportWideCC): void {
    if (packetStatusCount > REMEMBERED) return;
    const statuses = packetChunks
      .flatMap((chunk): number[] =>
        chunk instanceof RunLengthChunk ? Array(chunk.runLength).fill(chunk.packetStatus) : chunk.symbolList,
      )
      .slice(0, packetStatusCount);
    let arrivedAt = referenceTime * REFERENCE_UNIT_MS;
    let received = 0;
    for (const [index, status] of statuses.entries()) {
      if (status === 0) continue;
      arrivedAt += (recvDeltas[received++]?.delta ?? 0) / 1000;
      const sent = this.#sent[(baseSequenceNumber + index) % REMEMBERED];
      if (sent) this.#link.noteArrival(sent.at, arrivedAt, sent.bytes);
    }
    const isLossy = statuses.length - received >= Math.max(HEAVY_LOSS.packets, statuses.length * HEAVY_LOSS.share);
    this.#lossyReports = isLossy ? this.#lossyReports + 1 : 0;
    if (this.#lossyReports >= HEAVY_LOSS.reports) this.#link.noteOverload();
  }
}
