// Gives dsh the hooks that Claude Code has: each event runs a foureyes command, which makes every decision.
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, realpathSync } from 'node:fs'
import { dirname } from 'node:path'

export const name = 'foureyes'
export const inject = ['agents']

const TIMEOUT_MS = { 'session-start': 60_000, stop: 900_000, 'session-end': 10_000, inbox: 0 }
const EXIT_WITH_PLAN = 2

// `scopes` maps a project's folder, or "everywhere", to its command for each event.
export function apply(ctx, scopes) {
  const sessions = new Map()

  ctx.on('agent/created', async ({ agent }) => {
    const { cwd, origin } = agent.session.header
    const commands = origin !== 'subagent' && cwd && existsSync(cwd) && commandsFor(realpathSync(cwd), scopes)
    if (!commands) return
    sessions.set(agent, new Session(agent, commands))
    await sessions.get(agent).start()
  })
  ctx.on('agent/turn-stopping', ({ agent, turn, signal }) => sessions.get(agent)?.gate(turn, signal))
  ctx.on('agent/disposed', ({ agent }) => end(agent))
  ctx.effect(() => () => Promise.all([...sessions.keys()].map(end)))

  async function end(agent) {
    await sessions.get(agent)?.end()
    sessions.delete(agent)
  }
}

function commandsFor(folder, scopes) {
  return scopes[folder] ?? (dirname(folder) === folder ? scopes.everywhere : commandsFor(dirname(folder), scopes))
}

class Session {
  #agent
  #commands
  #life = new AbortController()
  #ending

  constructor(agent, commands) {
    this.#agent = agent
    this.#commands = commands
  }

  async start() {
    await this.#run('session-start')
    this.#deliverPlans()
  }

  async gate(turn, signal) {
    if (!this.#commands.stop) return
    const { error, stdout } = await this.#run('stop', signal, { turn_id: turn })
    if (signal.aborted) return
    try {
      if (error) throw error
      const { decision, reason, systemMessage } = JSON.parse(stdout.trim() || '{}')
      if (systemMessage) console.error(systemMessage)
      if (decision === 'block') this.#agent.steer(message(reason))
    } catch (failure) {
      console.error(`foureyes: not reviewed. Run foureyes doctor. ${failure.message}`)
    }
  }

  end() {
    this.#life.abort()
    return (this.#ending ??= this.#run('session-end'))
  }

  async #deliverPlans() {
    for (;;) {
      const { error, stderr } = await this.#run('inbox', this.#life.signal)
      if (error?.code !== EXIT_WITH_PLAN) return
      // This wakes an idle agent, and reaches a busy one before the gate holds its work to the plan.
      this.#agent.steer(message(stderr))
    }
  }

  #run(event, signal, details) {
    const { id, cwd } = this.#agent.session.header
    const [program, ...args] = this.#commands[event]
    const options = { cwd, signal, timeout: TIMEOUT_MS[event], maxBuffer: Infinity, windowsHide: true }
    return new Promise(resolve => {
      const child = execFile(program, args, options, (error, stdout, stderr) => resolve({ error, stdout, stderr }))
      child.stdin.on('error', () => {}) // A command that ends without reading is reported by its exit.
      child.stdin.end(`${JSON.stringify({ session_id: id, cwd, ...details })}\n`)
    })
  }
}

function message(text) {
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: name } }
}
