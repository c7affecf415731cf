// The entry of /scene/elements.js.
import { Agent3D } from './agent-3d.ts';
import { AgentStage } from './agent-stage.ts';

if (!customElements.get('agent-3d')) {
  customElements.define('agent-stage', AgentStage);
  customElements.define('agent-3d', Agent3D);
}
