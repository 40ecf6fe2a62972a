import js from '@eslint/js';

const DSL = ['alias', 'choice', 'field', 'grammar', 'optional', 'prec', 'repeat', 'seq', 'token'];

export default [
  js.configs.recommended,
  {
    files: ['grammar.js'],
    languageOptions: { globals: Object.fromEntries(DSL.map((name) => [name, 'readonly'])) },
    rules: {
      // MLIR takes a NUL byte for white space.
      'no-control-regex': 'off',
      'no-shadow': 'error',
      'prefer-const': 'error',
    },
  },
];
