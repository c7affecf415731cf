// The scripts that import this run on whatever Node a user has, so they all keep to the syntax of Node 12.

/** Exits unless this Node can run the build's tools. */
export function requireNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)) return;
  console.error(`Agent Computer needs Node 20.19, 22.12 or newer, and this is ${process.version}. To get one, run:

  curl -fsSL https://raw.githubusercontent.com/nvm-sh/nvm/v0.40.3/install.sh | bash && . ~/.nvm/nvm.sh && nvm install 24
`);
  process.exit(1);
}
