import { expect, test } from 'vitest';
import { TakeoverPrivacy } from './takeover-privacy.ts';

function afterTakeover(...addresses) {
  const privacy = new TakeoverPrivacy({ now: () => 0 });
  privacy.classifyNavigation('t1', 'https://a.test/orders?sort=date', true);
  privacy.personTookOver();
  for (const address of addresses) privacy.classifyNavigation('t1', `https://a.test${address}`, true);
  privacy.personLeft();
  return (url) => privacy.conceal({ url }).url;
}

test.each([
  ['/?q=privatesearch', '/7/?_changelist_filters=q%3Dprivatesearch&x=1', '/7/?_changelist_filters=[redacted]&x=1'],
  ['/?q=a%26b+c', '/in?next=%2F7%3Ff%3Dq%253Da%252526b%252Bc', '/in?next=[redacted]'],
  ['/?q=Zo%C3%AB', '/list?q=zoë&p=2', '/list?q=[redacted]&p=2'],
  ['/?q=hiv', '/7?f=q%3Dhiv', '/7?f=[redacted]'],
  ['/?q=why%3F', 'See /list?q=why? now', 'See /list?q=[redacted] now'],
  ['/?q=clinic', '/7?state=%7B%22q%22%3A%22clinic%22%7D', '/7?state=[redacted]'],
  ['/?q=eye+clinic', 'Opened https://b.test/find/eye%20clinic.', 'Opened https://b.test/find/[redacted].'],
  ['/?next=%2Ffind%3Fq%3Dclinic', '/list?term=clinic', '/list?term=[redacted]'],
  ['/orders?sort=date#q=clinic', '/list#q=clinic', '/list#q=[redacted]'],
])('after a person opens %s, %s is logged as %s', (opened, later, logged) => {
  expect(afterTakeover(opened)(later)).toBe(logged);
});

test('values that were logged before, short values under other names, and host names are kept', () => {
  const url = 'https://clinic/orders/2?sort=date&tab=orders&size=2';
  expect(afterTakeover('/?sort=date&tab=orders&page=2&q=clinic')(url)).toBe(url);
});
