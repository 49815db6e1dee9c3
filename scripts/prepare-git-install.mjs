// For `npm install -g git+URL`. npm passes -g on to the install that should prepare its temporary
// clone, so the clone gets no compiler, and the package ends as a link to a deleted folder.
import { execSync } from 'node:child_process';

const { npm_config_global, npm_config_install_links, _PACOTE_NO_PREPARE_: gitUrl } = process.env;

if (npm_config_global === 'true' && gitUrl) {
  if (npm_config_install_links !== 'true') {
    console.error('To install from git with -g, add --install-links.');
    process.exit(1);
  }
  execSync('npm ci --global=false --prefix . --include=dev --ignore-scripts --no-audit --no-fund', {
    stdio: 'inherit',
  });
}
