import { isIPv6 } from 'node:net';
import { RTCPeerConnection, RTCRtpCodecParameters, useTransportWideCC } from 'werift';
import { AgentComputerError, invalidField, messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { type JoinVideo, RtpVideo } from './rtp-video.ts';
import { findOfferProblem, listAudioCodecs, mendAnswer } from './sdp.ts';

const PLAYOUT_DELAY = 'http://www.webrtc.org/experiments/rtp-hdrext/playout-delay';
const CONNECT_MS = 15_000;
/** A receiver sends a report every few seconds. Only its silence tells an ICE lite agent that it has gone. */
const SILENCE_MS = 30_000;

export interface PeerOptions {
  offer: string;
  address: string;
  /** If this is undefined, the peer listens on every interface. */
  bindAddress: string | undefined;
  ports: [number, number] | undefined;
  join: JoinVideo;
  /** Aborting this closes the peer. The peer aborts it when the viewer or the video is gone. */
  life: AbortController;
}

export async function answerOffer({ offer, address, bindAddress, ports, join, life }: PeerOptions): Promise<string> {
  const problem = findOfferProblem(offer);
  if (problem) throw badOffer(problem);
  life.signal.throwIfAborted();
  const rtcpFeedback = [{ type: 'nack' }, { type: 'nack', parameter: 'pli' }, { type: 'transport-cc' }];
  const audio = listAudioCodecs(offer).map((codec) => new RTCRtpCodecParameters(codec));
  const peer = new RTCPeerConnection({
    // An ICE lite agent only answers. A full agent would ask Google's STUN server, even when it is given no servers.
    iceLite: true,
    iceServers: [],
    iceUseIpv4: false,
    iceUseIpv6: false,
    iceAdditionalHostAddresses: [address],
    iceInterfaceAddresses: bindAddress ? { [isIPv6(bindAddress) ? 'udp6' : 'udp4']: bindAddress } : undefined,
    icePortRange: ports,
    bundlePolicy: 'max-bundle',
    codecs: { audio, video: [new RTCRtpCodecParameters({ mimeType: 'video/VP8', clockRate: 90_000, rtcpFeedback })] },
    headerExtensions: { video: [{ id: 1, uri: PLAYOUT_DELAY }, useTransportWideCC()] },
  });
  let watchdog = setTimeout(() => life.abort(), CONNECT_MS);
  const close = (): void => {
    clearTimeout(watchdog);
    peer.close().catch(ignoreError('closing a WebRTC peer'));
  };
  life.signal.addEventListener('abort', close, { once: true });

  const { sender } = peer.addTransceiver('video', { direction: 'sendonly' });
  for (const _ of audio) peer.addTransceiver('audio', { direction: 'sendonly' });
  try {
    // With no candidates, an offer cannot make this server look up or send to an address of its choosing.
    await peer.setRemoteDescription({ type: 'offer', sdp: offer.replace(/^a=(end-of-)?candidate.*\r?\n?/gim, '') });
    // werift waits 100 ms before its first message as a DTLS client, so it takes the server's role where it can.
    if (!/^a=setup:passive/m.test(offer)) sender.dtlsTransport.role = 'server';
    await peer.setLocalDescription(await peer.createAnswer());
  } catch (error) {
    throw badOffer(messageOf(error));
  } finally {
    // If the signal aborted meanwhile, the peer may have opened a port after it was closed.
    if (life.signal.aborted) close();
  }
  const answer = peer.localDescription?.sdp ?? '';
  if (!answer.includes('a=candidate')) {
    throw new AgentComputerError('too_many_viewers', 'No UDP port is free for WebRTC. Watch /video instead.');
  }

  let video: RtpVideo | undefined;
  peer.connectionStateChange.subscribe((state) => {
    if (state === 'failed' || state === 'closed') life.abort();
    if (state !== 'connected' || video || life.signal.aborted) return;
    clearTimeout(watchdog);
    watchdog = setTimeout(() => life.abort(), SILENCE_MS);
    video = new RtpVideo(sender, Number(/^a=extmap:(\d+)\S* \S+playout-delay/m.exec(answer)?.[1]));
    video
      .play(join, life.signal)
      .catch(ignoreError('sending WebRTC video'))
      .finally(() => life.abort());
  });
  sender.onRtcp.subscribe(() => void (life.signal.aborted || watchdog.refresh()));
  return mendAnswer(answer);
}

function badOffer(problem: string): AgentComputerError {
  return invalidField('body', `is not an SDP offer that can be answered: ${problem}`);
}
