import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Account } from '../../protocol/account.ts';
import { call } from '../api.ts';
import { useLoaded } from '../loading.ts';
import { useLocation } from '../navigation.tsx';
import { Button } from '../ui/buttons.tsx';
import { Card, Facts, PageHead } from '../ui/layout.tsx';
import { Await, Notice } from '../ui/states.tsx';
import { describeAccount, useVisitor } from '../visitor.ts';
import { SignInPage } from './sign-in.tsx';

const TITLE = 'Connect an app';

/** An MCP client sends its user here, to ask for the use of their account. */
export function ConsentPage(): VNode {
  const { account, reload } = useVisitor();
  // A sign-in link opens in another tab, and the person then comes back to this one.
  useEffect(() => {
    addEventListener('focus', reload);
    return () => removeEventListener('focus', reload);
  }, [reload]);
  return account ? (
    <Consent account={account} />
  ) : (
    <SignInPage title={TITLE} hint="Sign in, then come back to this page to answer." />
  );
}

function Consent({ account }: { account: Account }): VNode {
  const query = Object.fromEntries(useLocation().searchParams);
  const request = useLoaded(() => call('GET /api/oauth/consent', { query }));
  const [isAnswered, setAnswered] = useState(false);

  async function answer(isAllowed: boolean): Promise<void> {
    const { redirectUrl } = await call('POST /api/oauth/consent', { query, json: { isAllowed } });
    // An address that opens an app leaves this page where it is.
    setAnswered(true);
    location.assign(redirectUrl);
  }

  return (
    <div class="narrow">
      <PageHead title={TITLE} hint={`Signed in as ${describeAccount(account)}.`} />
      <Await loaded={request}>
        {({ clientName, destination, isLocal }) => (
          <Card
            title="An app asks to use your account"
            hint="Allow this only if you have just added this server to that app yourself. It chose its own name, so check where the answer goes."
          >
            <Facts
              facts={{
                'It calls itself': clientName,
                'The answer goes to': isLocal ? `An app on this device (${destination})` : destination,
                'It may':
                  'Start and drive sessions and rooms, with your saved logins and secrets, and read their files',
                'It pays from': 'Your wallet, under its caps',
                'To end it': 'Revoke its key on your dashboard',
              }}
            />
            {isAnswered ? (
              <Notice tone="good">Your answer was sent. You can go back to the app.</Notice>
            ) : (
              <div class="row">
                <Button label="Allow" class="primary" onPress={() => answer(true)} />
                <Button label="Refuse" onPress={() => answer(false)} />
              </div>
            )}
          </Card>
        )}
      </Await>
    </div>
  );
}
