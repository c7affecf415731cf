import type { Selectable } from 'kysely';
import { AgentComputerError, invalidField } from '../base/errors.ts';
import { sha256Hex } from '../base/hash.ts';
import type { Sealer } from '../guard/sealer.ts';
import type { DiaryEntry } from '../protocol/proofs.ts';
import type { Database, Tables } from '../store/database.ts';
import { canonicalJson } from '../verify/canonical-json.ts';

const FORMAT = 'threews:action:v1';

/** The type of the entries that the server writes, and that nobody else may. */
export const RECEIPT_ENTRY = 'session.receipt';

export interface DiaryDraft {
  agentId: string;
  type: string;
  payload: Record<string, unknown>;
  sourceSkill: string | null;
}

export interface SignedDiaryDraft extends DiaryDraft {
  signature: string;
  signerAddress: string;
}

type Hex = `0x${string}`;

function digestOf({ agentId, type, payload, sourceSkill }: DiaryDraft): string {
  return sha256Hex(canonicalJson({ v: FORMAT, agentId, type, payload, sourceSkill }));
}

const signedTextOf = (draft: DiaryDraft): string => `${FORMAT}:${digestOf(draft)}`;

/** Each agent's signed, append-only record, in three.ws's format. Its key signs the diary and holds no money. */
export class Diary {
  readonly #db: Database;
  readonly #sealer: Sealer;

  constructor(db: Database, sealer: Sealer) {
    this.#db = db;
    this.#sealer = sealer;
  }

  async ensureAddress(agentId: string): Promise<string> {
    return (await this.#ensureKey(agentId)).address;
  }

  async sign(draft: DiaryDraft): Promise<SignedDiaryDraft> {
    const { address, sealedKey } = await this.#ensureKey(draft.agentId);
    const privateKey = this.#sealer.open(`agent-key:${draft.agentId}`, sealedKey) as Hex;
    const { signMessage } = await import('viem/accounts');
    return {
      ...draft,
      signerAddress: address,
      signature: await signMessage({ message: signedTextOf(draft), privateKey }),
    };
  }

  /** Refuses an entry unless the agent's key, or one of `otherSigners`, signed exactly it. */
  async requireSigned(draft: SignedDiaryDraft, otherSigners: string[]): Promise<void> {
    const { recoverMessageAddress } = await import('viem/utils');
    const signature = draft.signature as Hex;
    const signer = await recoverMessageAddress({ message: signedTextOf(draft), signature }).catch(() => '');
    if (signer.toLowerCase() !== draft.signerAddress.toLowerCase()) {
      throw invalidField('signature', 'it is not the ERC-191 signature of this entry by signer_address.');
    }
    if ([await this.ensureAddress(draft.agentId), ...otherSigners].includes(signer)) return;
    throw new AgentComputerError('forbidden', "The signer must be the agent's key, or a wallet of its account.");
  }

  /** An entry is stored once, however often it is sent. */
  async append(draft: SignedDiaryDraft, sessionId: string | null = null, db = this.#db): Promise<DiaryEntry> {
    const digest = digestOf(draft);
    await db
      .insertInto('diary')
      .values({ ...draft, payload: canonicalJson(draft.payload), digest, sessionId })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return entryOf(await db.selectFrom('diary').selectAll().where('digest', '=', digest).executeTakeFirstOrThrow());
  }

  async list(agentId: string, limit: number, before?: string): Promise<DiaryEntry[]> {
    const entries = this.#db.selectFrom('diary').selectAll().where('agentId', '=', agentId).orderBy('id', 'desc');
    return (await (before ? entries.where('id', '<', before) : entries).limit(limit).execute()).map(entryOf);
  }

  async findEntry(sessionId: string): Promise<DiaryEntry | null> {
    const row = await this.#db.selectFrom('diary').selectAll().where('sessionId', '=', sessionId).executeTakeFirst();
    return row ? entryOf(row) : null;
  }

  async #ensureKey(agentId: string): Promise<Tables['agentKeys']> {
    const query = this.#db.selectFrom('agentKeys').selectAll().where('agentId', '=', agentId);
    const existing = await query.executeTakeFirst();
    if (existing) return existing;
    const { generatePrivateKey, privateKeyToAddress } = await import('viem/accounts');
    const key = generatePrivateKey();
    await this.#db
      .insertInto('agentKeys')
      .values({ agentId, address: privateKeyToAddress(key), sealedKey: this.#sealer.seal(`agent-key:${agentId}`, key) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return query.executeTakeFirstOrThrow();
  }
}

function entryOf(row: Selectable<Tables['diary']>): DiaryEntry {
  return {
    id: row.id,
    agent_id: row.agentId,
    type: row.type,
    payload: row.payload,
    source_skill: row.sourceSkill,
    signature: row.signature,
    signer_address: row.signerAddress,
    created_at: row.createdAt.toISOString(),
  };
}
