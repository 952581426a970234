// Holdfast needs nothing here.
export default {
  rewrites: () => [{ source: '/api/:path*', destination: `${process.env.API_URL}/:path*` }],
  // Next.js would otherwise ask the npm registry for advisories at each start.
  experimental: { agentUpgrade: false },
}
