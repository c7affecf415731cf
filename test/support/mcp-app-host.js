// A host's side of an MCP App, on the official bridge. The test bundles it for its page.
import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge';

window.openedLinks = [];
window.savedFiles = [];

window.showApp = async (url, result, capabilities) => {
  const frame = document.body.appendChild(document.createElement('iframe'));
  Object.assign(frame, { title: 'app', width: 720, sandbox: 'allow-scripts allow-same-origin allow-forms' });
  const hostContext = { theme: 'light', displayMode: 'inline', availableDisplayModes: ['inline', 'fullscreen'] };
  const bridge = new AppBridge(
    null,
    { name: 'test', version: '1' },
    { openLinks: {}, ...capabilities },
    { hostContext },
  );
  bridge.onsizechange = ({ height }) => Object.assign(frame, { height });
  bridge.onrequestdisplaymode = async ({ mode }) => ({ mode });
  bridge.onopenlink = async ({ url: link }) => {
    window.openedLinks.push(link);
    return {};
  };
  bridge.oncalltool = (params) => window.callTool(params.name, params.arguments);
  bridge.ondownloadfile = async ({ contents }) => {
    window.savedFiles.push(...contents.map(({ resource }) => resource));
    return {};
  };
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: {} });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.src = url;
  window.bridge = bridge;
};
