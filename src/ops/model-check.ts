import { systemClock } from '../base/clock.ts';
import { openModels } from '../brain/model/models.ts';
import { type TrialStep, tryModel } from '../brain/model-trial.ts';
import type { Settings } from '../server/config/settings.ts';

export interface ModelFinding extends Omit<TrialStep, 'name'> {
  name: TrialStep['name'] | 'model';
}

/** Calls the default model, as a server with these settings would. Throws `no_model` or `invalid_setting`. */
export async function checkModel(settings: Settings): Promise<ModelFinding[]> {
  const { env, modelBaseUrl: baseUrl, reasoningEffort, stepTimeout } = settings;
  const models = openModels({ env, model: settings.model, baseUrl, allowed: settings.allowModel, reasoningEffort });
  const model = models.choose();
  const steps = await tryModel(model, { clock: systemClock, stepTimeoutMs: stepTimeout * 1000 });
  // Errors hide the address from hirers, but it is the first thing that an operator needs.
  return [{ name: 'model', state: 'ok', note: `${model.id} at ${models.addressOf(model.id)}` }, ...steps];
}
