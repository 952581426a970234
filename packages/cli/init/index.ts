import { CommandError } from '../command-error.js'
import { printNotice, printResult } from '../terminal.js'
import { probeCommand } from './code/collection-comment.js'
import { printModule } from './code/module.js'
import { correctDjangoTypes } from './collections/django.js'
import { isUsablePath, routesUnder, segmentsOf } from './collections/paths.js'
import type { CollectionPlan } from './collections/plan.js'
import { planCollection } from './collections/plan-collection.js'
import { planRefs } from './collections/refs.js'
import { findResources } from './collections/resources.js'
import { ApiDocument } from './document/api-document.js'
import { baseUrlOf } from './document/base-url.js'
import { readRoutes } from './document/routes.js'
import { HELP, type InitOptions, readOptions } from './options.js'
import { checkIsFree, saveModule } from './output.js'
import { listCollections, select } from './selection.js'

/** `npx holdfast init`: writes a module of collections from an OpenAPI document. */
export async function run(args: string[]): Promise<void> {
  const options = readOptions(args)
  if (!options) return printResult(HELP)
  const { out, only, base = '' } = options
  if (out !== undefined && !options.force && !options.list) await checkIsFree(out)

  const document = await ApiDocument.load(options.source, options)
  const found = findCollections(document, options)
  const plans = only ? select(found, only) : found
  if (options.list) {
    printWarnings(document)
    return printResult(listCollections(plans))
  }

  correctDjangoTypes(plans)
  planRefs(plans)
  const baseUrl = [baseUrlOf(document), ...segmentsOf(base)].join('/')
  const code = printModule(plans, options.schema, baseUrl)
  printWarnings(document)
  if (out === undefined) printResult(code)
  else await saveModule(out, code, options.force)
  printSummary(plans, baseUrl, options)
}

function findCollections(document: ApiDocument, { base, only }: InitOptions): CollectionPlan[] {
  const all = readRoutes(document)
  const usable = all.filter(({ path }) => isUsablePath(path))
  const plans = findResources(base === undefined ? usable : routesUnder(base, usable)).flatMap((resource) => {
    const plan = planCollection(resource)
    if (!plan && !only) printNotice(`Left out ${resource.route.path}, because no field of its rows looks like an id.`)
    return plan ?? []
  })
  if (plans.length > 0) {
    printNotice(`Found ${count(plans.length, 'collection')} in ${count(all.length, 'route')}.`)
    return plans
  }
  printWarnings(document)
  throw new CommandError(
    'invalid-input',
    'The document has no collections. One needs a GET whose response is described as a list of objects that have an id.',
  )
}

function printWarnings({ warnings }: ApiDocument): void {
  for (const warning of warnings) printNotice(`Warning: ${warning}`)
}

function printSummary(plans: CollectionPlan[], baseUrl: string, { out, schema }: InitOptions): void {
  const withTodos = plans.filter(({ todos }) => todos.length > 0).map(({ resource }) => resource.name)
  const example = plans.find(({ resource }) => resource.route.post && resource.update) ?? (plans[0] as CollectionPlan)
  printNotice(
    `Wrote ${count(plans.length, 'collection')} to ${out ?? 'standard output'}. The routes are relative to ${baseUrl}`,
  )
  if (withTodos.length > 0) printNotice(`Read the TODO comments of: ${withTodos.join(', ')}`)
  if (schema === 'zod') printNotice('The module needs zod 4: npm install zod')
  printNotice(
    `Next, find out whether the server has idempotency keys and versions:\n  ${probeCommand(example, baseUrl)}`,
  )
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`
}
