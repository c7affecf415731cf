import { toAtomic, toDecimal } from '../base/amounts.ts';
import { AgentComputerError } from '../base/errors.ts';
import type { Models } from '../brain/model/models.ts';
import type { Account } from '../protocol/account.ts';
import type { Price } from '../protocol/money.ts';
import { asksForOperatorModel, type ModelRequest } from '../protocol/pricing.ts';

/** The least that a stranger's minute with the operator's model must cost, in millionths. It is 0 with test money. */
export type ModelFloor = bigint;

/** The $THREE price rises in step with the dollars, rounded up. */
export function priceWithModel({ usd, three, modelUsd = usd }: Price): Price {
  if (!three || modelUsd === usd) return { usd: modelUsd, ...(three && { three }) };
  const plain = toAtomic(usd);
  return { usd: modelUsd, three: toDecimal((toAtomic(three) * toAtomic(modelUsd) + plain - 1n) / plain) };
}

/** The operator has chosen to pay for the tokens of an approved account. */
export function mayUseOperatorModel(floor: ModelFloor, price: Price, account: Account | null): boolean {
  return account?.approved === true || toAtomic(price.modelUsd ?? price.usd) >= floor;
}

function withhold(models: Models, whyNone: string): Models {
  const choose: Models['choose'] = (choice) => {
    if (typeof choice === 'object') return models.choose(choice);
    throw new AgentComputerError('model_not_allowed', whyNone);
  };
  return { ...models, defaultId: null, allowedIds: [], whyNone, choose };
}

/** Returns a hire's price, and the models that this price pays for. A session keeps both to its end. */
export function priceHire(
  { models, modelFloor }: { models: Models; modelFloor: ModelFloor },
  listed: Price,
  request: ModelRequest,
  account: Account | null,
): { price: Price; models: Models } {
  const { modelUsd = listed.usd, ...plain } = listed;
  if (models.allowedIds.length === 0) return { price: plain, models };
  if (!mayUseOperatorModel(modelFloor, listed, account)) {
    const why =
      "This agent's price does not cover the operator's model, so only approved accounts may use it. " +
      'Bring your own key as model: {id, apiKey}, or send a playbook.';
    return { price: plain, models: withhold(models, why) };
  }
  if (asksForOperatorModel(request)) return { price: priceWithModel(listed), models };
  if (toAtomic(modelUsd) === toAtomic(listed.usd)) return { price: plain, models };
  const why =
    `A minute with the operator's model costs $${modelUsd}, and this hire did not ask for it. ` +
    `Hire with a task, or with model: "${models.allowedIds[0]}".`;
  return { price: plain, models: withhold(models, why) };
}
