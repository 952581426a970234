// Reading rows: checking a query, turning it into SQL, and keeping its result up to date.

export { Decoder, live } from './live.js'
export { type Condition, isQueryableField, type Query, type Selection, selectionOf } from './query.js'
export {
  createIndex,
  dropIndex,
  havingParams,
  indexName,
  orderSql,
  SELECT_DECLARED_INDEXES,
  VISIBLE_ROW,
  visibleIn,
} from './query-sql.js'
export { RowDecoder } from './row-decoder.js'
export { readRows, sourceOfQuery, sourceOfRow, textsOf, watchRow, watchRows, withoutAliases } from './rows.js'
