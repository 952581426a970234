// The only module that loads SQLocal. In the published package it holds SQLocal's code: see .ci/inline-sqlocal.js.
export { SQLiteMemoryDriver, SQLocalProcessor } from 'sqlocal'
