export { collection, createClient } from 'holdfast'
export { rest } from 'holdfast/rest'
