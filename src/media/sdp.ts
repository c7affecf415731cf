const MAX_SECTIONS = 4;

/** Splits a description into its session's lines, and then one part for each track. */
const splitSections = (sdp: string): string[] => sdp.split(/^(?=m=)/m);
const isAudio = (section: string): boolean => section.startsWith('m=audio');

/** Says why an offer cannot be answered, if it cannot. */
export function findOfferProblem(offer: string): string | undefined {
  const tracks = splitSections(offer).filter((section) => section.startsWith('m='));
  const videos = tracks.filter((section) => section.startsWith('m=video'));
  if (videos.length !== 1 || !/ VP8\/90000/i.test(videos.join()))
    return 'it must ask for one video track, and accept VP8';
  if (tracks.length > MAX_SECTIONS) return `it has more than ${MAX_SECTIONS} media sections`;
  if (!/^a=fingerprint:/m.test(offer) || !/^a=ice-ufrag:/m.test(offer)) return 'it lacks ICE or DTLS lines';
  return undefined;
}

/** Returns the first codec of each audio track. An answer must name one, although no sound follows. */
export function listAudioCodecs(offer: string): { mimeType: string; clockRate: number }[] {
  return splitSections(offer)
    .filter(isAudio)
    .map((section) => {
      const [, name = 'PCMU', rate = 8000] = /^a=rtpmap:\d+ ([\w.-]+)\/(\d+)/m.exec(section) ?? [];
      return { mimeType: `audio/${name}`, clockRate: Number(rate) };
    });
}

export function readIceUser(sdp: string): string | undefined {
  return /^a=ice-ufrag:(\S+)/m.exec(sdp)?.[1];
}

/**
 * Mends werift's answer. Audio becomes inactive, or a player would wait for sound before it shows a picture: werift
 * itself would reject such a track, and the bundle with it. `ice-lite` moves to the session, where RFC 8839 has it.
 */
export function mendAnswer(answer: string): string {
  const [session = '', ...tracks] = splitSections(answer.replace(/^a=ice-lite\r\n/gm, ''));
  const silence = (section: string): string =>
    section.replace(/^a=sendonly/m, 'a=inactive').replace(/^a=(ssrc|msid):.*\r\n/gm, '');
  return [session, 'a=ice-lite\r\n', ...tracks.map((track) => (isAudio(track) ? silence(track) : track))].join('');
}
