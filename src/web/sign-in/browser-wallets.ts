/** The site asks a wallet in the visitor's browser only to sign a message. */
export interface BrowserWallet {
  name: string;
  connect(): Promise<{ address: string; sign(message: string): Promise<string> }>;
}

interface EthereumProvider {
  request<Answer>(call: { method: string; params?: unknown[] }): Promise<Answer>;
}

interface SolanaAccount {
  address: string;
}

/** This declares only as much of the Wallet Standard as signing in needs. */
interface StandardWallet {
  name: string;
  features: {
    'standard:connect'?: { connect(): Promise<{ accounts: SolanaAccount[] }> };
    'solana:signMessage'?: {
      signMessage(input: { account: SolanaAccount; message: Uint8Array }): Promise<{ signature: Uint8Array }[]>;
    };
  };
}

const bytesOf = (text: string): Uint8Array => new TextEncoder().encode(text);
const hexOf = (bytes: Uint8Array): string =>
  `0x${Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')}`;
const noAccount = (): Error => new Error('The wallet shared no account. Unlock it, and try again.');

function onEthereum(name: string, provider: EthereumProvider): BrowserWallet {
  return {
    name: `${name} (Ethereum)`,
    async connect() {
      const [address] = await provider.request<string[]>({ method: 'eth_requestAccounts' });
      if (!address) throw noAccount();
      const sign = (message: string): Promise<string> =>
        provider.request({ method: 'personal_sign', params: [hexOf(bytesOf(message)), address] });
      return { address, sign };
    },
  };
}

function onSolana({ name, features }: StandardWallet): BrowserWallet | undefined {
  const { 'standard:connect': connector, 'solana:signMessage': signer } = features;
  if (!connector || !signer) return undefined;
  return {
    name: `${name} (Solana)`,
    async connect() {
      const [account] = (await connector.connect()).accounts;
      if (!account) throw noAccount();
      const sign = async (message: string): Promise<string> => {
        const [signed] = await signer.signMessage({ account, message: bytesOf(message) });
        return btoa(String.fromCharCode(...(signed?.signature ?? [])));
      };
      return { address: account.address, sign };
    },
  };
}

/** Finds the wallets that announce themselves by EIP-6963 or the Wallet Standard, or else `window.ethereum`. */
export function findWallets(): BrowserWallet[] {
  const ethereum: BrowserWallet[] = [];
  const solana: BrowserWallet[] = [];
  const announced = (event: Event): void => {
    const { info, provider } = (event as CustomEvent<{ info: { name: string }; provider: EthereumProvider }>).detail;
    ethereum.push(onEthereum(info.name, provider));
  };
  addEventListener('eip6963:announceProvider', announced);
  dispatchEvent(new Event('eip6963:requestProvider'));
  removeEventListener('eip6963:announceProvider', announced);

  const register = (...wallets: StandardWallet[]): (() => void) => {
    solana.push(...wallets.flatMap((wallet) => onSolana(wallet) ?? []));
    return () => {};
  };
  dispatchEvent(new CustomEvent('wallet-standard:app-ready', { detail: { register } }));

  const injected = (globalThis as { ethereum?: EthereumProvider }).ethereum;
  if (ethereum.length === 0 && injected) ethereum.push(onEthereum('Browser wallet', injected));
  return [...ethereum, ...solana];
}
