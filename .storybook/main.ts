import type { StorybookConfig } from '@storybook/react-vite'
import { svelte } from '@sveltejs/vite-plugin-svelte'
import vue from '@vitejs/plugin-vue'
import { mergeConfig } from 'vite'
import { sourceAliases } from '../test/support/source-aliases.ts'

export default {
  framework: '@storybook/react-vite',
  stories: ['../stories/**/*.stories.tsx'],
  core: { disableTelemetry: true, disableWhatsNewNotifications: true },
  features: { sidebarOnboardingChecklist: false },
  typescript: { reactDocgen: false },
  viteFinal: (config) =>
    mergeConfig(config, {
      plugins: [vue(), svelte({ configFile: false })],
      resolve: { alias: sourceAliases('browser') },
      // Found late, a dependency makes Vite reload the page in the middle of a story.
      optimizeDeps: { include: ['@sqlite.org/sqlite-wasm', 'sqlocal'] },
    }),
} satisfies StorybookConfig
