/*
 * Django REST Framework translates its messages for a dead session, and nothing else in a 403 tells that case from a
 * refused permission. The translations would add several kilobytes to an app, so only their hashes are kept.
 *
 * These are the hashes for version 3.14. test/backends/django.test.ts checks every translation in the installed version.
 */
const HASHES = `
014e7f15 055d9d7e 069f4064 078b23c8 0a99747c 109ef1ec 10a7c10e 15681e74 16d6d0bd 1a3345b3 1a435b81 1ede8536 1f2425b7
26ad3c2b 2a24dbc0 2d2fa760 2e7997e0 2ebe705b 2fe24f16 32e59419 3431b9b8 34edf2a9 35ba669a 381f62b3 389200e0 38934f0d
3e0c8d01 3f7ae0e0 43120ec0 43d84342 44b9c270 44d0fc31 464039c3 49dfa8eb 4b35e400 4e127063 4e2b4c31 51f78a3b 52b4e101
52feeec4 53fd9d97 54c85df6 575f55e7 589ba02f 5919f488 599809b6 5b1ecb9d 5c66868d 5de45b06 5de69bc8 5dee35e9 5e747378
5fa878f5 631acb79 64ad109a 666421e2 670da4fc 6af93854 6be50f5f 6cdef76e 6dabb082 6dc7176d 6f2b5f72 71b18857 71ca0b60
727afc39 72b892ea 73ad43f8 743acc8e 7587d643 76a36a1c 77c3357b 7a790cc2 7ab241f6 7bdf7400 7c71c587 7e1b75b4 7e6d97f1
7f9cd334 809769af 81b93a41 82010b53 82fc3541 843828d2 84734620 849d785b 84b20e03 88c9c702 8a391779 8a4f8728 8ab3fd8d
8c306101 8ca6c064 8e2d9576 902f1c58 9299e308 94f5a263 999d122a 9a82bc4d 9bd68d2a 9cb84d62 9ec2b73a 9f2afbfe 9f42d138
a01fc5fa a0483527 a0f5f3e5 a3dc1f4a a55ae628 a59dd0d0 a622ed25 a9778608 aa26d6e8 aa89a7af aaa9344b abb71395 abbd7223
ac72c0a3 acc6cd05 ae318eba aef9c38c af19438c b17e38f5 b2bf0f0d b34c77c2 b5482cd3 b9bb655b b9c6fcca ba6fc591 bb1bf1af
bb7c5e84 bbc6ac71 bd7f9dc5 c3103d86 c586f83e c656fd75 c758709c c7859ddf c9480334 cab3730a cb5afb30 cbb571a1 cdfbb339
ce116a72 ce2c90b9 cfc02383 d0102f9d d1792820 d22dae80 d25d7b64 d2c33780 d45e1e12 d50d56da d8157da1 d97b2a0b da7bdd33
dcef8c62 dd87a405 deb81967 df93a05a dfcbdbab dfcfbba1 e18a9554 e1c7757f e205f65b e2172019 e4c85699 e68d789d e8b6e3d4
e9afdf5e eab4b119 eb73862d ec39f538 ec56cb75 ed3893f6 ee4cd6e1 ef843f4d f0b920d7 f6bb7209 f706986e fa2a5f23 faddd61b
faf3dcbf fd35d750
`

/** Whether `message` is a translation of one of the messages that django-session.ts lists. */
export function isTranslatedSessionMessage(message: string): boolean {
  return HASHES.includes(hashOf(message))
}

/** The 32-bit FNV-1a hash of the text's UTF-8 bytes, as eight hexadecimal digits. */
export function hashOf(text: string): string {
  let hash = 0x811c9dc5
  for (const byte of new TextEncoder().encode(text)) hash = Math.imul(hash ^ byte, 0x01000193)
  return (hash >>> 0).toString(16).padStart(8, '0')
}
