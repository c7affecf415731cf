export type { Brain, Run } from './brain.ts';
export { type BrainOptions, createBrain } from './create-brain.ts';
export type { Engine } from './engines/engine.ts';
export { type EngineSettings, type Engines, openEngines } from './engines/installed.ts';
export { type Extension, type ExtraTool, extraTool } from './extension.ts';
export { type Model, modelFrom } from './model/model.ts';
export { type ModelSettings, type Models, openModels } from './model/models.ts';
export { exportPlaybook, formatPlaybook } from './playbook/export.ts';
export type { Playbook, Step } from './playbook/playbook.ts';
