// Generates the API reference in docs/api/: one page for each entry that the package exports.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { Converter } from 'typedoc'

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url))
const manifest = JSON.parse(readFileSync(inCheckout('package.json'), 'utf8'))
const entries = Object.values(manifest.exports).filter((target) => target.endsWith('/index.js'))

/** TypeDoc names a module after its folder. The reader knows it by what they import, such as `holdfast/rest`. */
function nameModulesAsImported(app) {
  app.converter.on(Converter.EVENT_RESOLVE_BEGIN, ({ project }) => {
    for (const entry of project.children) entry.name = entry.name === 'core' ? 'holdfast' : `holdfast/${entry.name}`
  })
}

/** A destructured parameter has no name, and TypeDoc would call it `__namedParameters`. */
function nameDestructuredParameters(app) {
  app.converter.on(Converter.EVENT_CREATE_PARAMETER, (_context, parameter) => {
    if (parameter.name === '__namedParameters') parameter.name = 'options'
  })
}

export default {
  name: 'API reference',
  entryPoints: entries.map((target) => inCheckout(target.replace('./dist/', 'packages/').replace(/\.js$/, '.ts'))),
  tsconfig: inCheckout('tsconfig.build.json'),
  out: inCheckout('docs/api'),
  plugin: ['typedoc-plugin-markdown', nameModulesAsImported, nameDestructuredParameters],
  router: 'module',
  entryFileName: 'index',
  readme: 'none',
  skipErrorChecking: true, // `npm run typecheck` does that
  validation: { notExported: false }, // many types are used by exports without being exported themselves
  treatValidationWarningsAsErrors: true,
  disableSources: true,
  excludeExternals: true,
  excludeInternal: true,
  groupOrder: ['Functions', 'Classes', 'Variables', 'Constructors', 'Properties', '*'],
  // Explicit anchors, because those of headings would clash: `Remote.request` and `RemoteRequest` have the same one.
  useHTMLAnchors: true,
  anchorPrefix: 'api-',
  hideBreadcrumbs: true,
  hidePageHeader: true,
  useCodeBlocks: true,
  sanitizeComments: true,
  parametersFormat: 'table',
  interfacePropertiesFormat: 'table',
  classPropertiesFormat: 'table',
  typeAliasPropertiesFormat: 'table',
  typeDeclarationFormat: 'table',
  tableColumnSettings: { hideInherited: true, hideModifiers: true, hideOverrides: true },
}
