/** Each cause, by Chromium's codes for it and then by Node's. The first that matches is the one. */
const CAUSES: [RegExp, string][] = [
  [
    /CERT_AUTHORITY_INVALID|SELF_SIGNED_CERT|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/,
    'Its certificate is from an authority that is not trusted. The operator can trust a private one with --trust-ca (trustCa in code).',
  ],
  [/CERT_COMMON_NAME_INVALID|CERT_ALTNAME_INVALID/, 'Its certificate is for another name.'],
  [/CERT_DATE_INVALID|CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/, 'Its certificate has expired, or is not valid yet.'],
  [
    /CLIENT_AUTH_CERT|ALERT_(CERTIFICATE_|BAD_CERTIFICATE|UNKNOWN_CA|UNSUPPORTED_CERTIFICATE|ACCESS_DENIED)/,
    'It wants a client certificate, and got none that it accepts. A hire brings one in clientCertificates.',
  ],
];
/** Many servers give no reason when they refuse a certificate. */
const MAYBE_REFUSED = 'It may have refused the certificate in clientCertificates.';

/** Says why TLS failed, and what would cure it. */
export function describeTlsProblem(host: string, code: string, hasClientCertificate = false): string {
  const cause = CAUSES.find(([codes]) => codes.test(code))?.[1] ?? (hasClientCertificate && MAYBE_REFUSED);
  return `No secure connection could be made to ${host} (${code}).${cause ? ` ${cause}` : ''}`;
}
