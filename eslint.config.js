import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default typescript.config(
  { ignores: ['build', 'dist', 'web/lib/generated'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
  { files: ['**/*.js'], languageOptions: { globals: globals.node } },
  { files: ['tests/{browser,package/app}/**/*.js'], languageOptions: { globals: globals.browser } },
  { files: ['tests/types/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['web/{lib,demo}/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
