/** One line of the report. It states only what the probe has seen. */
export interface Finding {
  topic: string
  status: 'ok' | 'warning' | 'not tested'
  text: string
}

export const ok = (topic: string, text: string): Finding => ({ topic, status: 'ok', text })
export const warning = (topic: string, text: string): Finding => ({ topic, status: 'warning', text })
export const notTested = (topic: string, text: string): Finding => ({ topic, status: 'not tested', text })
