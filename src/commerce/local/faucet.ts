import { toAtomic } from '../../base/amounts.ts';
import { invalidField } from '../../base/errors.ts';
import type { AssetSymbol, WalletView } from '../../protocol/money.ts';
import type { CommerceContext } from '../context.ts';
import { ensureWalletAddress } from '../wallet-keys.ts';
import type { LocalChain } from './local-chain.ts';

const FAUCET_AMOUNTS: Record<AssetSymbol, string> = { USDC: '100', THREE: '100000' };

/** Mints every token of the address's chain, and returns what it then holds. */
export async function mintTestTokens(locals: LocalChain[], text: string): Promise<WalletView> {
  for (const { chain, mint } of locals) {
    const address = chain.parseAddress(text.trim());
    if (!address) continue;
    const balances: WalletView['balances'] = [];
    for (const token of chain.tokens) {
      if (!(await chain.canReceive(address, token.asset, { open: true }))) continue;
      await mint(address, token.asset, toAtomic(FAUCET_AMOUNTS[token.symbol], token.decimals));
      const amount = String(await chain.balanceOf(address, token.asset));
      balances.push({ network: chain.network, ...token, address, amount });
    }
    if (balances.length > 0) return { testMoney: true, balances };
  }
  throw invalidField('address', 'must be an EVM or Solana address that can hold tokens; check it for a typing error');
}

/** The wallet is marked after it is funded, so a crash in between gives test tokens twice rather than never. */
export async function fundOnce(context: CommerceContext, locals: LocalChain[], ownerId: string): Promise<void> {
  const { db, clock } = context;
  for (const local of locals) {
    const address = await ensureWalletAddress(context, ownerId, local.chain);
    const wallet = db.selectFrom('wallets').select('fundedAt').where('address', '=', address);
    if ((await wallet.executeTakeFirst())?.fundedAt) continue;
    await mintTestTokens([local], address);
    await db
      .updateTable('wallets')
      .set({ fundedAt: new Date(clock.now()) })
      .where('address', '=', address)
      .execute();
  }
}
