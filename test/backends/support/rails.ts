import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { debianPackages } from './debian.js'
import { freePort, inSandbox, type Sandbox } from './sandbox.js'

// The package `rails` also depends on Debian's Node.js, which an API does not need and another Node.js can block.
const PACKAGES = ['ruby-rails', 'ruby-sqlite3', 'ruby-kaminari', 'ruby-api-pagination', 'bundler', 'puma']
const GEMS = ['rails', 'sqlite3', 'puma', 'kaminari', 'api-pagination']

const SCAFFOLDS = ['project title lock_version:integer', 'tag title', 'task title body project_id:integer']

/** Generates a Rails API with three scaffolds, adds the files in `projects/rails`, and serves it as in production. */
export async function startRails() {
  await debianPackages(...PACKAGES)
  return inSandbox('rails', async (sandbox) => {
    const env = { RAILS_ENV: 'production', SECRET_KEY_BASE: crypto.randomUUID(), RAILS_MAX_THREADS: '32' }
    const rails = (command: string) => sandbox.run('/usr/bin/ruby', ['bin/rails', ...command.split(' ')], env)

    await sandbox.run(
      '/usr/bin/rails',
      'new . --api --minimal --skip-bundle --skip-git --skip-test --skip-listen'.split(' '),
    )
    // With no source in the Gemfile, Bundler uses what Debian has installed.
    await sandbox.write('Gemfile', GEMS.map((gem) => `gem '${gem}'\n`).join(''))
    for (const scaffold of SCAFFOLDS) await rails(`generate scaffold ${scaffold}`)
    await editTasksController(sandbox)
    await sandbox.copy(new URL('../projects/rails', import.meta.url))
    await rails('db:migrate')

    const port = String(await freePort())
    const url = `http://127.0.0.1:${port}`
    const isReady = async () => (await fetch(`${url}/api/me`)).ok
    await sandbox.serve('/usr/bin/ruby', ['bin/rails', 'server', '-b', '127.0.0.1', '-p', port], { env, isReady })
    return { url }
  })
}

/** Gives the generated controller tags, a filter, paging and one permission. Projects and tags stay as generated. */
async function editTasksController({ directory, write }: Sandbox): Promise<void> {
  const file = 'app/controllers/tasks_controller.rb'
  const edits = {
    ':project_id)': ':project_id, tag_ids: [])',
    'Task.all': 'Task.order(:id).where(params.permit(:body, body: []))',
    'render json: @tasks': 'paginate json: @tasks',
    'def update': 'def update\n    return head :forbidden if @task.title == "Locked"',
  }
  let source = await readFile(join(directory, file), 'utf8')
  for (const [before, after] of Object.entries(edits)) {
    if (!source.includes(before)) throw new Error(`The scaffold's ${file} no longer has "${before}".`)
    source = source.replace(before, after)
  }
  await write(file, source)
}
