// Writes the settings in package.json from the schema of mlir-lens.toml. With --check, it only compares them.

import { readFileSync, writeFileSync } from 'node:fs';
import process from 'node:process';

const read = (path) => JSON.parse(readFileSync(path, 'utf8'));
const camelCase = (key) => key.replace(/-(.)/g, (_, letter) => letter.toUpperCase());

const EMPTY_VALUES = { string: '', array: [], object: {} };

/** The Settings page has a control only for a schema of one type. The server takes the other forms too. */
function narrowType({ anyOf, items, ...schema }) {
  const list = anyOf?.find(({ type }) => type === 'array');
  if (list) {
    return { ...schema, type: 'array', items: { type: 'string', ...list.items }, uniqueItems: true };
  }
  const type = [schema.type].flat()[0];
  const values = schema.additionalProperties;
  return { ...schema, type, ...(type === 'array' && { items }), ...(values && { additionalProperties: narrowType(values) }) };
}

function settings(name, schema) {
  if (schema.properties) {
    const keys = Object.keys(schema.properties).filter((key) => key !== 'override');
    return keys.flatMap((key) => settings(`${name}.${camelCase(key)}`, schema.properties[key]));
  }
  const setting = narrowType(schema);
  return [[name, { ...setting, default: setting.default ?? EMPTY_VALUES[setting.type], scope: 'resource' }]];
}

const manifest = read('package.json');
const generated = Object.fromEntries(settings('mlir-lens', read('../../server/mlir-lens.schema.json')));
const { configuration } = manifest.contributes;
configuration.properties = { 'mlir-lens.server.path': configuration.properties['mlir-lens.server.path'], ...generated };
manifest.capabilities.untrustedWorkspaces.restrictedConfigurations = Object.keys(configuration.properties).filter((key) =>
  /\.(server|toolchain|pipelines|tablegen)\b/.test(key),
);

const text = `${JSON.stringify(manifest, null, 2)}\n`;
if (!process.argv.includes('--check')) {
  writeFileSync('package.json', text);
} else if (text !== readFileSync('package.json', 'utf8')) {
  throw new Error('The settings in package.json are out of date: run `npm run settings`.');
}
