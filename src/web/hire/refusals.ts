const LABELS: Record<string, string> = {
  agentId: 'Agent',
  tier: 'Tier',
  task: 'Task',
  startUrl: 'Start page',
  playbook: 'Playbook to run',
  params: 'Playbook to run',
  rows: 'File of rows',
  repair: 'Repair broken steps',
  maxDurationS: 'Time limit',
  maxSpendUsd: 'Spending cap',
  allowDomains: 'Only these sites',
  record: 'Record',
  secrets: 'Logins',
  storedSecrets: 'Logins',
  clientCertificates: 'Client certificate',
  signRequests: 'Sign its requests',
  profile: 'Profile',
  asset: 'Pay with',
  network: 'Pay with',
};
const SECRET_LABELS: Record<string, string> = { domains: 'Typed only on', value: 'Value' };

/** The server tells a program what to send. These say what to do in the form instead. */
const ADVICE: [string | RegExp, string][] = [
  [/Add "domains": .*/, 'Name a site there, or fill in "Start page". A * lets it be typed anywhere.'],
  ['with "trustAgent": true', 'by ticking "Trust this agent on any site"'],
  ['ignoreColumns (--ignore-column)', '"Columns to ignore"'],
  [/ \(maxPrice\w+\)/, ''],
  ['Invalid key in record', 'must be a name such as SHOP_PASSWORD'],
];

function findLabel(field: string): string | undefined {
  const [top = '', name, part = ''] = field.split('.');
  if (top === 'secrets' && name) return `${SECRET_LABELS[part] ?? "Secret's name"} (${name})`;
  return top === 'params' && name ? name : LABELS[top];
}

/** Rewrites a refused hire's message, whose parts read `field: problem`, in the words of the form. */
export function describeRefusal(message: string): string {
  return ADVICE.reduce((text, [sent, shown]) => text.replace(sent, shown), message)
    .replace(/(?<=^|; )[^:;]+(?=: )/g, (field) => findLabel(field) ?? field)
    .replace(/\b[a-z]+[A-Z]\w*/g, (field) => (Object.hasOwn(LABELS, field) ? `"${LABELS[field]}"` : field));
}
