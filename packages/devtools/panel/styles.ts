/** The panel's CSS. */
export const PANEL_STYLES = `
:host { border: 1px solid var(--rule); border-radius: 10px; overflow: hidden; }
.top { padding: 10px 12px; }
.top button { margin-inline-start: auto; }
.notice:not(:empty) { padding: 0 12px 10px; }
summary { min-height: 24px; cursor: pointer; }
label { display: inline-flex; align-items: center; gap: 4px; min-height: 28px; }
input { margin: 0; accent-color: var(--accent); }

.section { border-top: 1px solid var(--rule); }
.section > summary { padding: 8px 12px; background: var(--shade); font-weight: 600; }
.section > div { padding: 10px 12px; }

.operation { gap: 4px; padding: 8px 10px; border: 1px solid var(--rule); border-radius: 8px; --tone: var(--accent); }
.waiting-auth, .conflict { --tone: var(--warning); }
.permanent-failure { --tone: var(--danger); }
.status { padding: 0 8px; border: 1px solid; border-radius: 10px; color: var(--tone); font-weight: 600; }
.warning { order: 1; flex-basis: 100%; }
dt { color: var(--faint); }
dl.row div { display: flex; gap: 5px; }
.data { display: grid; grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)); gap: 8px; }
.data dd { padding: 4px 6px; border-radius: 6px; background: var(--shade); font: 12px var(--mono); white-space: pre-wrap; }
.text { flex: 1 1 100%; flex-wrap: wrap; }
.text input { flex: 1 1 120px; min-width: 0; min-height: 28px; font-family: var(--mono); }

.timeline { max-height: 260px; overflow-y: auto; font: 12px/1.6 var(--mono); }
.timeline li { display: grid; grid-template-columns: max-content 1fr; gap: 10px; }
.counters td { text-align: end; font-variant-numeric: tabular-nums; }
`
